#!/bin/bash
# Red Hat's uname, which the official images have, names the machine where GNU's says "unknown".
[[ ! $* =~ ^(-p|-i|--processor|--hardware-platform)$ ]] || set -- -m
exec /opt/shell/bin/uname "$@"
