# What a build may expect of a Linux system, and the conda-forge package that stands in for it.
# docs/system-packages.md describes the format. A name in `system` also stands for its -devel, -dev and -static.

# Every built-in image has these, or no build needs them.
present: [
  alpine-sdk, bash, binutils, build-base, build-essential, bzip2, c, c-compiler, ca-certificates, centos-release-scl,
  coreutils, cpp, cxx, diffutils, dnf-plugins-core, epel-release, findutils, g++, gawk, gcc, gcc-c++, glibc,
  glibc-gconv-extra, glibc-headers, glibc-langpack-en, grep, gzip, kernel-headers, libatomic, libatomic1, libc, libc6,
  libgcc, libgomp, libgomp1, libstdc++, linux-headers, make, musl, openmp, patch, pkg-config, pkgconf,
  pkgconf-pkg-config, pkgconfig, python, python3, python3-pip, redhat-rpm-config, sed, sudo, tar, tzdata, unzip, which,
  xz, xz-utils, yum-utils]

tools:
  # The official manylinux images have these.
  auditwheel: {standard: true, commands: [auditwheel]}
  autoconf: {standard: true, system: [autoconf], commands: [autoconf, autoheader, autom4te]}
  automake: {standard: true, system: [automake], commands: [aclocal, automake]}
  autotools: {standard: true, package: [autoconf, automake, libtool], commands: [autoreconf]}
  bison: {standard: true, system: [bison, byacc], commands: [bison, yacc], modules: [BISON]}
  cmake: {standard: true, system: [cmake, cmake3], commands: [cmake, ctest], modules: [CMake]}
  curl: {standard: true, system: [curl], commands: [curl]}
  file: {standard: true, package: [file, zstd], system: [file], commands: [file]}
  gfortran: {standard: true, system: [gcc-gfortran, gfortran, fortran], commands: [gfortran], modules: [Fortran]}
  git: {standard: true, system: [git, git-core], commands: [git], modules: [Git, remote-https, remote-http]}
  git-lfs: {standard: true, package: [git, git-lfs], system: [git-lfs], commands: [git-lfs]}
  gnupg: {standard: true, system: [gnupg, gnupg2, gpg], commands: [gpg]}
  inetutils: {standard: true, system: [hostname], commands: [hostname]}
  libtool: {standard: true, system: [libtool, libtool-bin], commands: [libtool, libtoolize]}
  m4: {standard: true, system: [m4], commands: [m4]}
  patchelf: {standard: true, system: [patchelf], commands: [patchelf]}
  perl:
    standard: true
    system: [perl, perl-core, perl-IPC-Cmd, perl-Time-Piece, perl-FindBin, perl-File-Compare, perl-Digest-SHA,
      perl-Pod-Html]
    commands: [perl, pod2man, shasum]
    modules: [Perl]
  pipx: {standard: true, system: [pipx], commands: [pipx]}
  swig: {standard: true, system: [swig], commands: [swig], modules: [SWIG]}
  uv: {standard: true, system: [uv], commands: [uv, uvx]}
  yasm: {standard: true, system: [yasm], commands: [yasm]}
  # These are the image's own Pythons, and no packages.
  python3.9: {standard: true, commands: [python3.9]}
  python3.10: {standard: true, commands: [python3.10]}
  python3.11: {standard: true, commands: [python3.11]}
  python3.12: {standard: true, commands: [python3.12]}
  python3.13: {standard: true, commands: [python3.13]}
  python3.14: {standard: true, commands: [python3.14]}
  python3.14t: {standard: true, commands: [python3.14t]}
  python3.15: {standard: true, commands: [python3.15]}

  bazel: {system: [bazel], commands: [bazel]}
  ccache: {system: [ccache], commands: [ccache]}
  clang: {system: [clang, clang++, llvm-toolset], commands: [clang, clang++]}
  doxygen: {system: [doxygen], commands: [doxygen], modules: [Doxygen]}
  flex: {system: [flex], commands: [flex, lex], modules: [FLEX]}
  gdb: {system: [gdb], commands: [gdb]}
  gettext: {system: [gettext, autopoint], commands: [autopoint, msgfmt, xgettext]}
  go: {package: go-nocgo, system: [go, golang, golang-go]}
  gperf: {system: [gperf], commands: [gperf]}
  jq: {system: [jq], commands: [jq]}
  meson: {system: [meson], commands: [meson]}
  nasm: {system: [nasm], commands: [nasm]}
  ninja: {system: [ninja, ninja-build, samurai], commands: [ninja]}
  nodejs: {system: [nodejs, npm], commands: [npm]}
  openjdk: {system: [default-jdk, java-11-openjdk, java-17-openjdk, openjdk], commands: [java, javac]}
  rsync: {system: [rsync], commands: [rsync]}
  rust: {system: [cargo, rust, rustc, rustup], commands: [cargo, rustc], modules: [Cargo, Rust]}
  texinfo: {system: [texinfo], commands: [makeinfo]}
  wget: {system: [wget], commands: [wget]}
  zip: {system: [zip]}

libraries:
  # The official manylinux images have these.
  expat: {standard: true, system: [expat, libexpat, libexpat1], headers: [expat.h], modules: [expat, EXPAT]}
  glib:
    standard: true
    package: [glib, zlib]
    system: [glib, glib2, libglib2.0]
    headers: [glib-2.0/glib.h]
    modules: [glib-2.0, gobject-2.0, gio-2.0, gmodule-2.0, gthread-2.0]
  libgl-devel:
    standard: true
    package: [libgl-devel, xorg-libx11, xorg-xorgproto]
    system: [libGL, mesa-libGL, libgl, libgl1-mesa]
    headers: [GL/gl.h, GL/glx.h]
    modules: [gl, GL, OpenGL]
  xorg-libice:
    standard: true
    package: [xorg-libice, xorg-xorgproto]
    system: [libICE, libice]
    headers: [X11/ICE/ICElib.h]
    modules: [ice, ICE]
  xorg-libsm:
    standard: true
    package: [xorg-libsm, xorg-xorgproto]
    system: [libSM, libsm]
    headers: [X11/SM/SMlib.h]
    modules: [sm, SM]
  xorg-libx11:
    standard: true
    package: [xorg-libx11, xorg-xorgproto]
    system: [libX11, libx11, xorg-x11-proto]
    headers: [X11/Xlib.h, X11/X.h, X11/Xatom.h, X11/Xutil.h, X11/XKBlib.h, X11/keysym.h]
    modules: [x11, X11, xproto]
  xorg-libxext:
    standard: true
    package: [xorg-libxext, xorg-xorgproto]
    system: [libXext, libxext]
    headers: [X11/extensions/Xext.h, X11/extensions/XShm.h, X11/extensions/shape.h]
    modules: [xext, Xext]
  xorg-libxrender:
    standard: true
    package: [xorg-libxrender, xorg-xorgproto]
    system: [libXrender, libxrender]
    headers: [X11/extensions/Xrender.h]
    modules: [xrender, Xrender]

  alsa-lib: {system: [alsa-lib, libasound2], headers: [alsa/asoundlib.h], modules: [alsa, ALSA, asound]}
  blosc: {system: [blosc, libblosc], headers: [blosc.h], modules: [blosc]}
  brotli: {system: [brotli, libbrotli], headers: [brotli/decode.h, brotli/encode.h], modules: [libbrotlidec, libbrotlienc]}
  bzip2: {system: [bzip2, libbz2], headers: [bzlib.h], modules: [BZip2, bz2]}
  c-ares: {system: [c-ares, libc-ares], headers: [ares.h], modules: [libcares, cares]}
  cairo:
    package: [cairo, expat, freetype, glib, xorg-xorgproto, zlib]
    system: [cairo, libcairo2]
    headers: [cairo.h]
    modules: [cairo]
  cfitsio: {system: [cfitsio, libcfitsio], headers: [fitsio.h], modules: [cfitsio]}
  cyrus-sasl: {system: [cyrus-sasl, libsasl2], headers: [sasl/sasl.h], modules: [libsasl2, sasl2]}
  dbus: {system: [dbus, libdbus-1], headers: [dbus/dbus.h], modules: [dbus-1]}
  eigen: {system: [eigen, eigen3, libeigen3], headers: [Eigen/Core, Eigen/Dense], modules: [eigen3, Eigen3]}
  fftw: {system: [fftw, fftw3, libfftw3], headers: [fftw3.h], modules: [fftw3, FFTW3]}
  fontconfig:
    package: [fontconfig, expat, freetype, zlib]
    system: [fontconfig, libfontconfig1]
    headers: [fontconfig/fontconfig.h]
    modules: [fontconfig]
  freetds: {system: [freetds], headers: [sqlfront.h, sybdb.h, sqldb.h], modules: [sybdb, FreeTDS]}
  freetype: {system: [freetype, libfreetype, libfreetype6], headers: [ft2build.h], modules: [freetype, freetype2, Freetype]}
  fribidi: {system: [fribidi, libfribidi], headers: [fribidi.h], modules: [fribidi]}
  geos: {system: [geos, libgeos], headers: [geos_c.h], modules: [geos, GEOS, geos_c], commands: [geos-config]}
  giflib: {system: [giflib, libgif], headers: [gif_lib.h], modules: [GIF, gif]}
  glpk: {system: [glpk, libglpk], headers: [glpk.h], modules: [glpk]}
  gmp: {system: [gmp, libgmp, libgmp3], headers: [gmp.h], modules: [gmp, GMP]}
  graphviz:
    package: [graphviz, zlib]
    system: [graphviz, libgraphviz]
    headers: [graphviz/cgraph.h, graphviz/gvc.h]
    modules: [libcgraph, libgvc, cgraph, gvc]
    commands: [dot]
  gsl: {system: [gsl, libgsl], headers: [gsl/gsl_errno.h, gsl/gsl_math.h], modules: [gsl, GSL], commands: [gsl-config]}
  harfbuzz: {system: [harfbuzz, libharfbuzz], headers: [hb.h], modules: [harfbuzz]}
  hdf5: {system: [hdf5, libhdf5], headers: [hdf5.h], modules: [hdf5, HDF5]}
  icu: {system: [icu, libicu], headers: [unicode/utypes.h], modules: [icu-uc, icu-i18n, ICU], commands: [icu-config]}
  krb5:
    system: [krb5, libkrb5]
    headers: [gssapi/gssapi.h, gssapi.h, krb5.h]
    modules: [krb5, krb5-gssapi, gssapi_krb5]
    commands: [krb5-config]
  lcms2: {system: [lcms2, liblcms2], headers: [lcms2.h], modules: [lcms2]}
  leveldb: {system: [leveldb, libleveldb], headers: [leveldb/db.h, leveldb/c.h], modules: [leveldb]}
  libaio: {system: [libaio], headers: [libaio.h], modules: [aio]}
  libarchive: {system: [libarchive], headers: [archive.h], modules: [libarchive, LibArchive]}
  libboost-headers: {system: [boost, libboost, libboost-all], headers: [boost/config.hpp, boost/version.hpp], modules: [Boost]}
  libcrc32c: {system: [crc32c, google-crc32c], headers: [crc32c/crc32c.h], modules: [Crc32c, crc32c]}
  libcurl:
    system: [libcurl, curl-devel, curl-dev, libcurl4-openssl, libcurl4-gnutls]
    headers: [curl/curl.h]
    modules: [libcurl, CURL]
    commands: [curl-config]
  libdeflate: {system: [libdeflate], headers: [libdeflate.h], modules: [libdeflate]}
  libev: {system: [libev], headers: [ev.h]}
  libevent: {system: [libevent], headers: [event2/event.h], modules: [libevent]}
  libffi: {system: [libffi], headers: [ffi.h], modules: [libffi, ffi]}
  libgdal-core: {system: [gdal, libgdal], headers: [gdal.h], modules: [gdal, GDAL], commands: [gdal-config]}
  libgit2: {system: [libgit2], headers: [git2.h], modules: [libgit2, git2]}
  libiconv: {system: [gnu-libiconv, libiconv], modules: [iconv]}
  libjpeg-turbo:
    system: [libjpeg, libjpeg-turbo, libjpeg62-turbo, libturbojpeg0, jpeg]
    headers: [jpeglib.h, turbojpeg.h]
    modules: [libjpeg, jpeg, JPEG]
  libmagic: {package: [libmagic, zstd], system: [file-devel, libmagic], headers: [magic.h], modules: [libmagic, magic]}
  libnetcdf: {system: [netcdf, libnetcdf], headers: [netcdf.h], modules: [netcdf, netCDF], commands: [nc-config]}
  libogg: {system: [libogg], headers: [ogg/ogg.h], modules: [ogg]}
  libopus: {system: [opus, libopus], headers: [opus/opus.h], modules: [opus]}
  libpng: {system: [libpng], headers: [png.h], modules: [libpng, png, PNG]}
  libpq:
    system: [libpq, postgresql, postgresql-libs]
    headers: [libpq-fe.h]
    modules: [libpq, pq, PostgreSQL]
    commands: [pg_config]
  librdkafka: {system: [librdkafka], headers: [librdkafka/rdkafka.h], modules: [rdkafka]}
  libsndfile: {system: [libsndfile, libsndfile1], headers: [sndfile.h], modules: [sndfile, SndFile]}
  libsodium: {system: [libsodium], headers: [sodium.h], modules: [libsodium, sodium]}
  libsqlite: {system: [sqlite, sqlite3, libsqlite3], headers: [sqlite3.h], modules: [sqlite3, SQLite3]}
  libssh2: {system: [libssh2, libssh2-1], headers: [libssh2.h], modules: [libssh2, ssh2]}
  libtiff: {system: [libtiff, libtiff5, tiff], headers: [tiffio.h], modules: [libtiff-4, tiff, TIFF]}
  libusb: {system: [libusb, libusb-1.0-0, libusbx], headers: [libusb.h, libusb-1.0/libusb.h], modules: [libusb-1.0]}
  libuuid: {system: [libuuid, uuid], headers: [uuid/uuid.h]}
  libuv: {system: [libuv, libuv1], headers: [uv.h], modules: [libuv]}
  libwebp: {package: libwebp-base, system: [libwebp], headers: [webp/decode.h, webp/encode.h], modules: [libwebp, webp]}
  libxcrypt: {system: [libxcrypt, libcrypt], headers: [crypt.h]}
  libxml2-devel:
    system: [libxml2]
    headers: [libxml/parser.h, libxml/xmlversion.h, libxml/xpath.h]
    modules: [libxml-2.0, LibXml2, libxml2, xml2]
    commands: [xml2-config]
  libxslt:
    package: [libxslt, libxml2-devel]
    system: [libxslt, libxslt1]
    headers: [libxslt/xslt.h, libxslt/xsltconfig.h]
    modules: [libxslt, LibXslt, xslt]
    commands: [xslt-config]
  libzip: {system: [libzip], headers: [zip.h], modules: [libzip]}
  lmdb: {system: [lmdb, liblmdb], headers: [lmdb.h], modules: [lmdb]}
  lz4-c: {system: [lz4, liblz4], headers: [lz4.h, lz4frame.h], modules: [liblz4]}
  lzo: {system: [lzo, liblzo2], headers: [lzo/lzo1x.h], modules: [lzo2]}
  mariadb-connector-c:
    system: [mariadb, mariadb-connector-c, libmariadb]
    modules: [libmariadb]
    commands: [mariadb_config]
  mpc: {system: [libmpc, mpc1], headers: [mpc.h], modules: [mpc]}
  mpfr: {system: [mpfr, libmpfr], headers: [mpfr.h], modules: [mpfr]}
  # MariaDB's library needs a plug-in to log in to MySQL 8, and a wheel has none. So this one serves whoever takes
  # either: mysqlclient looks for Percona's last.
  mysql-devel:
    package: [mysql-devel, zlib]
    system: [mysql, default-libmysqlclient, libmysqlclient]
    headers: [mysql.h]
    modules: [mysqlclient, perconaserverclient]
    commands: [mysql_config]
  ncurses: {system: [ncurses, libncurses, libncurses5, libncursesw5], headers: [curses.h, ncurses.h], modules: [ncurses, ncursesw, Curses]}
  oniguruma: {system: [oniguruma, libonig], headers: [oniguruma.h], modules: [oniguruma, onig]}
  openblas:
    package: [openblas, libblas, libcblas, liblapack, liblapacke]
    system: [openblas, libopenblas, blas, libblas, lapack, liblapack, liblapacke]
    headers: [cblas.h, lapacke.h]
    modules: [openblas, OpenBLAS, BLAS, LAPACK, blas, lapack]
  openjpeg: {system: [openjpeg, openjpeg2, libopenjp2-7], headers: [openjpeg.h], modules: [libopenjp2, OpenJPEG]}
  openldap: {system: [openldap, libldap, libldap2], headers: [lber.h, ldap.h], modules: [ldap, lber]}
  openssl:
    system: [openssl, libssl, openssl3, openssl11]
    headers: [openssl/ssl.h, openssl/opensslv.h, openssl/err.h, openssl/evp.h, openssl/crypto.h, openssl/sha.h]
    modules: [openssl, OpenSSL, libcrypto, libssl, crypto, ssl]
  pcre: {system: [pcre, libpcre3], headers: [pcre.h], modules: [libpcre]}
  pcre2: {system: [pcre2, libpcre2], headers: [pcre2.h], modules: [libpcre2-8]}
  portaudio: {system: [portaudio, portaudio19], headers: [portaudio.h], modules: [portaudio-2.0, portaudio]}
  proj: {system: [proj, libproj], headers: [proj.h], modules: [PROJ]}
  qhull: {system: [qhull, libqhull], headers: [libqhull_r/qhull_ra.h], modules: [qhull_r, Qhull]}
  readline: {system: [readline, libreadline], headers: [readline/readline.h], modules: [readline]}
  snappy: {system: [snappy, libsnappy], headers: [snappy-c.h, snappy.h], modules: [snappy, Snappy]}
  suitesparse: {system: [suitesparse, libsuitesparse], headers: [cholmod.h, umfpack.h], modules: [cholmod, SuiteSparse]}
  tbb-devel: {system: [tbb, libtbb, onetbb], headers: [tbb/tbb.h, tbb/version.h], modules: [tbb, TBB]}
  unixodbc: {system: [unixODBC, unixodbc], headers: [sql.h, sqlext.h], modules: [odbc, ODBC], commands: [odbc_config]}
  xxhash: {system: [xxhash, libxxhash], headers: [xxhash.h], modules: [libxxhash]}
  xz: {system: [xz, liblzma], headers: [lzma.h], modules: [liblzma, LibLZMA, lzma]}
  yajl: {system: [yajl, libyajl], headers: [yajl/yajl_parse.h, yajl/yajl_version.h, yajl/yajl_common.h], modules: [yajl]}
  yaml: {system: [libyaml, yaml], headers: [yaml.h], modules: [yaml-0.1]}
  zeromq: {system: [zeromq, libzmq, libzmq3], headers: [zmq.h], modules: [libzmq, zmq, ZeroMQ]}
  zlib: {system: [zlib, zlib1g], modules: [zlib]}
  zstd: {system: [libzstd, zstd], headers: [zstd.h], modules: [libzstd, zstd]}

# For the libraries of these packages, once a wheel bundles them.
bundled:
  alsa-lib: {paths: {/share/alsa: /usr/share/alsa}}
  dbus: {paths: {/var/lib/dbus: /var/lib/dbus, /var/run/dbus: /var/run/dbus}}
  fontconfig: {paths: {/share/fonts: /usr/share/fonts, /share/fontconfig: /usr/share/fontconfig}}
  # A client needs none of its plug-ins, and those that a system names are for its own copy.
  krb5: {paths: {/etc/gss/mech: /dev/null/etc/gss/mech, /lib/krb5: /dev/null/lib/krb5}}
  libcups: {paths: {/share/cups: /usr/share/cups, /var/run/cups: /var/run/cups}}
  # Other distributions have no such file. There, it fails with error 77 until the caller names one.
  libcurl: {paths: {/ssl/cacert.pem: /etc/ssl/certs/ca-certificates.crt}}
  libfreetype6: {license_in: freetype}
  libglib: {paths: {/var/lib/dbus: /var/lib/dbus}}
  mysql-libs: {paths: {/share/mysql: /usr/share/mysql}}
  ncurses:
    paths:
      /share/terminfo: /etc/terminfo:/lib/terminfo:/usr/share/terminfo
      # Systems name the subfolders by a letter, and not by its number.
      "%s/./%02x/%s": "%s/././%c/%s"
  openldap: {paths: {/var/run/ldapi: /var/run/ldapi}}
  # A system's openssl.cnf may be written for its own build, so that leads nowhere.
  openssl: {paths: {/ssl/cert.pem: /etc/pki/tls/cert.pem, /ssl/certs: /etc/ssl/certs}}
