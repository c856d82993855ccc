#!/bin/bash
# Runs in a pulled image. For each rpm or apk package with libraries, it leaves a note in the working
# folder: see wheel/package_notes.h.
set -eu
system=$(sed -n 's/^ID=//p' /etc/os-release 2>/dev/null | tr -d '"')

# Both print lines of: kind, name, version, source package, licence, whether the file is a licence, its path.
list_rpm() {
  rpm -qa --qf '[rpm\t%{=NAME}\t%{=VERSION}-%{=RELEASE}\t%{=SOURCERPM}\t%{=LICENSE}\t%{FILEFLAGS:fflags}\t%{FILENAMES}\n]'
}

list_apk() {
  awk '{ key = substr($0, 1, 1); field[key] = substr($0, 3) }
    key == "R" {
      printf "apk\t%s\t%s\t%s\t%s\t\t/%s/%s\n", field["P"], field["V"], field["o"], field["L"], field["F"], field["R"]
    }' /lib/apk/db/installed
}

{
  if command -v rpm >/dev/null; then list_rpm; fi
  if [[ -f /lib/apk/db/installed ]]; then list_apk; fi
} >files

# The packages of one source share their licences, and often only one of them holds the texts.
awk -F '\t' -v distribution="$system" '
  $6 ~ /l/ || $7 ~ "^/usr/share/licenses/" || $7 ~ "^/usr/share/doc/.*/(COPYING|LICENSE)[^/]*$" {
    texts[$4] = texts[$4] $7 "\n"
  }
  $7 ~ /\.(a|so(\.[0-9][^\/]*)?)$/ {
    if (!($2 in about)) {
      about[$2] = sprintf("Kind: package\nName: %s\nVersion: %s\nLicense: %s\nPurl: pkg:%s/%s/%s@%s\n",
                          $2, $3, $5, $1, distribution, $2, $3)
      source[$2] = $4
    }
    about[$2] = about[$2] "File: " substr($7, 2) "\n"
    # There, /lib64 is a link.
    if ($7 ~ "^/lib") about[$2] = about[$2] "File: usr" $7 "\n"
  }
  END {
    for (name in about) {
      printf "%s", about[name] >(name ".about"); close(name ".about")
      printf "%s", texts[source[name]] >(name ".texts"); close(name ".texts")
    }
  }' files
rm files

shopt -s nullglob
for about in *.about; do
  name=${about%.about}
  folder=share/wheelworks/packages/$name
  mkdir -p "$folder/licenses"
  mv "$about" "$folder/about"
  while read -r text; do
    if [[ -f $text ]]; then cat "$text" >"$folder/licenses/${text##*/}"; fi
  done <"$name.texts"
  rm "$name.texts"
done
