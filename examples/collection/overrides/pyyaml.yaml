# Its own settings clone and compile libyaml. This takes conda-forge's, and refuses a wheel without it.
cibuildwheel: false
libraries:
  yaml: {package: yaml}
imports: [yaml.cyaml]
