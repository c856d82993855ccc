# glibc 2.34, as in AlmaLinux 9, assembled from conda-forge.
# After an edit, pin it again with `wheelworks image lock --arch x86_64,aarch64 containers/manylinux_2_34.yaml`.
format: 1
policy: manylinux_2_34

# Builds link against these and tests run on them. The C++ and zlib runtimes are as near to the
# policy's as conda-forge goes.
system: ["sysroot_{platform}=2.34", libgcc-ng=11, libstdcxx-ng=11, zlib=1.2.11]
# For another architecture than the host's. Links still see only what the policy allows of the C++ runtime.
cross_system: ["sysroot_{platform}=2.34", libgcc, libstdcxx, zlib]
shell: [bash, bzip2, coreutils, diffutils, findutils, gawk, grep, gzip, make, patch, pkg-config, sed, tar, unzip, which, xz]
toolchain: ["gcc_impl_{platform}=14", "gxx_impl_{platform}=14"]

pythons:
  3.9: [python=3.9, pip]
  3.10: [python=3.10, pip]
  3.11: [python=3.11, pip]
  3.12: [python=3.12, pip]
  3.13: [python=3.13, python_abi=3.13=*_cp313, pip]
  3.14: [python=3.14, python_abi=3.14=*_cp314, pip]
  3.14t: [python=3.14, python_abi=3.14=*_cp314t, pip]
  3.15: [python=3.15, python_abi=3.15=*_cp315, pip]
