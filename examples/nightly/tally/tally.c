#include "tally.h"

#include <ctype.h>

long tally_words(const char *text) {
  long words = 0;
  for (int in_word = 0; *text; ++text) {
    const int is_letter = !isspace((unsigned char)*text);
    words += is_letter && !in_word;
    in_word = is_letter;
  }
  return words;
}
