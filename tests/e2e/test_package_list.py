"""The built-in list of system packages tells the truth: each entry gives what its names promise."""

import pytest
import yaml

from support.harness import ROOT

LISTS = yaml.load((ROOT / "packages/system-packages.yaml").read_text(), yaml.BaseLoader)
# The package cache that these tests have run against does not serve it.
UNSERVED = {"yasm"}

# A header may need the flags of any of its package's modules. Names with capitals are CMake's.
USE_LIBRARY = r"""
flags=() links=() failed=
for module in $MODULES; do
  if [[ $(find $PREFIX/{lib,share}/pkgconfig -name "$module.pc" 2>/dev/null || true) ]]; then
    flags+=($(pkg-config --print-errors --cflags $module)); links+=("$(pkg-config --libs $module)")
  elif [[ -e $PREFIX/lib/lib$module.so || -e $PREFIX/lib/lib$module.a ]]; then links+=(-l$module)
  elif [[ $module == "${module,,}" && $module != percona* && ! -d $PREFIX/include/$module ]]; then
    failed+=" the module $module"
  fi
done
for header in $HEADERS; do
  folder=$(find -L $PREFIX/include -path "*/$header" -printf '%d %p\n' | sort -n | sed -n '1s/^[0-9]* //p')
  printf '#define PCRE2_CODE_UNIT_WIDTH 8\n#include <stdio.h>\n' >use.cpp
  # ICE and SM stand below Xlib, and their -devel packages do not bring it.
  [[ $header != X11/* || $header == X11/@(ICE|SM)/* ]] || echo '#include <X11/Xlib.h>' >>use.cpp
  echo "#include <$header>" >>use.cpp
  g++ -std=gnu++20 -fsyntax-only "${flags[@]}" -I${folder%"$header"} use.cpp || failed+=" $header"
done
for link in "${links[@]}"; do
  echo 'int main() {}' | g++ -xc++ - -Wl,--no-as-needed $link -o use && ./use || failed+=" $link"
done
for command in $COMMANDS; do [[ -x $PREFIX/bin/$command ]] || failed+=" $command"; done
[[ ! $failed ]] || { echo "error: no use of$failed"; exit 1; }
"""


def test_no_name_leads_to_two_packages():
    entries = (LISTS["tools"] | LISTS["libraries"]).values()
    for keys in (["system"], ["headers", "modules", "commands"]):
        names = [name for each in entries for name in {n for key in keys for n in each.get(key, [])}]
        assert len(set(names)) == len(names) >= 200


@pytest.mark.slow
@pytest.mark.parametrize("name", LISTS["libraries"])
def test_a_library_can_be_compiled_and_linked_against(project, name):
    entry = LISTS["libraries"][name]
    env = {key.upper(): " ".join(entry.get(key, [])) for key in ("headers", "modules", "commands")}
    library = {"package": entry.get("package", name), "without": entry.get("without", [])}
    steps = {"use": {"run": USE_LIBRARY, "env": env}}
    project.recipe(yaml.dump({"image": "manylinux_2_28", "libraries": {"it": library}, "steps": steps}))
    assert project.build().steps["demo/use"]["status"] == "ok"


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name, entry in LISTS["tools"].items() if "standard" in entry and name not in UNSERVED]
)
def test_a_tool_of_the_official_images_has_its_commands(project, name):
    entry = LISTS["tools"][name]
    steps = {"use": {"run": "\n".join(f"command -v {command}" for command in entry["commands"])}}
    steps["use"]["run"] += f"\n{entry['commands'][0]} --version || (($? < 126))"
    project.recipe(
        yaml.dump({"image": "manylinux_2_28", "tools": entry.get("package", name), "steps": steps})
    )
    assert project.build().steps["demo/use"]["status"] == "ok"
