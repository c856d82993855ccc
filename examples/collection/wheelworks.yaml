# Ansible and all that it needs, built from source and served as one index. The nightly line for cron:
#
#   17 3 * * *  cd /srv/farm && wheelworks build --upgrade --hold-back --learn --quiet=changes
#
# Then: pip install --index-url file:///srv/farm/index/latest/simple ansible-core
name: farm
python: [3.12]
collection:
  requirements: requirements.txt
  overrides: overrides
  min_age: 3d
test:
  run: ansible localhost --connection local --module-name ping --extra-vars "ansible_python_interpreter=$PYTHON" </dev/null 2>&1 | cat
publish: {dir: index, keep: 7}
