#!/bin/sh
# Ends every process of a container once its standard input ends, as it does when wheelworks dies, even by SIGKILL.
exec 3<&0 </dev/null 2>&1
(read -r _ <&3; kill -9 -1) &
exec 3<&-
