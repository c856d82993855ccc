#pragma once

#include <doctest/doctest.h>

#include <ostream>

#include "core/base/error.h"

namespace ww::testing {

// The Error that `action` throws. Fails the test if it throws none.
template <class Action>
Error error_from(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  FAIL("expected an error");
  return {Fault::step, "no error"};
}

}  // namespace ww::testing
