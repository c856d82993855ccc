// The executor for docker and podman, driven through their command lines.
#include <fmt/core.h>
#include <unistd.h>

#include <list>
#include <mutex>
#include <set>

#include "core/base/text.h"
#include "exec/sandbox/container_options.h"
#include "exec/sandbox/emulation.h"
#include "exec/sandbox/engine_client.h"
#include "exec/sandbox/launch.h"
#include "exec/sandbox/select.h"
#include "formats/archive/reader.h"
#include "formats/archive/tar_writer.h"

namespace ww::sandbox {
namespace {

using store::TreeEntry;

// A root as the tar that container engines import and export.
void write_root_archive(const store::Tree& root, const store::Store& store, const fs::path& file) {
  File output = File::for_writing(file);
  archive::TarWriter tar([&](std::string_view bytes) { output.write(bytes); }, store::fixed_time);
  for (const auto& [path, entry] : root.entries()) {
    // A setup step's package manager may work there as another user.
    if (path == "tmp" && entry.is_folder()) {
      tar.add_folder(path, 01777);
    } else {
      tar.add(path, entry, store);
    }
  }
  tar.finish();
  output.close();
}

// Leaves out devices and pipes.
store::Tree read_root_archive(const fs::path& file, const store::Store& store, const Cancellation& cancel) {
  using Kind = archive::ArchiveEntry::Kind;
  store::Tree root;
  archive::Reader reader(file, {.bytes = std::uint64_t{1} << 40U}, cancel);
  while (const std::optional<archive::ArchiveEntry> entry = reader.next()) {
    if (entry->path.empty()) continue;
    if (entry->kind == Kind::folder) root.add(entry->path, TreeEntry::folder());
    if (entry->kind == Kind::symlink) root.add(entry->path, TreeEntry::symlink(entry->target));
    if (entry->kind == Kind::file)
      root.add(entry->path, TreeEntry::file(reader.store_content(store), entry->executable));
    if (const TreeEntry* shared = entry->kind == Kind::hard_link ? root.find(entry->target) : nullptr) {
      root.add(entry->path, *shared);
    }
  }
  return root;
}

// What one container has of the engine. The order is that of removal, from the bottom up.
struct Container {
  Container(const EngineClient& client, const store::Store& store)
      : control(store.temp_folder()), object(client, "container") {}

  TempFolder control;
  std::list<Volume> private_volumes;  // the control folder's, then one for each writable mount
  EngineObject object;
};

class ContainerEngine : public Executor {
 public:
  ContainerEngine(const fs::path& program, std::vector<std::string> options, const store::Store& store)
      : store_(store), client_(program, store), extra_options_(std::move(options)) {}

  std::string name() const override { return client_.name(); }

  ProcessResult run(const Command& command, const RunControl& control) override {
    require_emulator(command);
    const bool copied = must_copy(command, *control.cancel);
    const ContainerUser user = ContainerUser::choose(client_.traits(), copied);
    const Digest root = store_.put_tree(root_for(store_.read_tree(command.root_digest), user, store_));
    Container container(client_, store_);
    create(container, image_of(root, *control.cancel), command, control, user, false);
    const ProcessResult result = start(container, control);
    if (copied && !control.cancel->requested()) copy_back(container, *control.cancel);
    return result;
  }

  ChangedRoot change_root(const Command& command, const RunControl& control) override {
    Container container(client_, store_);
    const std::string image = image_of(command.root_digest, *control.cancel);
    const bool copied = !command.mounts.empty() && must_copy(command, *control.cancel);
    const ContainerUser us = ContainerUser::choose(client_.traits(), copied);
    create(container, image, command, control, {}, true);
    if (us.user != 0) give_mounts_to({}, image, command);
    ChangedRoot changed{.process = start(container, control)};
    if (us.user != 0) give_mounts_to(us, image, command);
    if (copied && !control.cancel->requested()) copy_back(container, *control.cancel);
    if (!changed.process.succeeded()) return changed;
    const fs::path exported = container.control / "root.tar";
    client_.call({"export", "--output", exported, container.object.name()}, *control.cancel);
    changed.root = read_root_archive(exported, store_, *control.cancel);
    // What the engine itself added.
    const store::Tree before = store_.read_tree(command.root_digest);
    for (const char* path :
         {".dockerenv", "etc/mtab", "run/.containerenv", "run/secrets", "run/wheelworks"}) {
      if (before.find(path) == nullptr) changed.root.erase(path);
    }
    return changed;
  }

 private:
  // With a native shell the sandbox would start, and its script fail obscurely later.
  void require_emulator(const Command& command) {
    if (command.architecture != "aarch64" && command.architecture != "x86_64") return;
    if (!needs_emulator(command.architecture) || command.argv == probe_command) return;
    const std::scoped_lock guard(probe_mutex_);
    if (!emulates_) probe(*this, store_, command.architecture);
    emulates_ = true;
  }

  // The engine keeps an imported root under its digest, so it is imported once.
  std::string image_of(const Digest& root, const Cancellation& cancel) {
    std::string image = "localhost/wheelworks-root:" + root.hex();
    const FileLock turn = store_.lock(Digest::of(name() + image), cancel);
    if (const std::scoped_lock guard(mutex_); images_.contains(image)) return image;
    if (!client_.attempt({"image", "inspect", image}, cancel).succeeded()) {
      const TempFolder scratch = store_.temp_folder();
      write_root_archive(store_.read_tree(root), store_, scratch / "root.tar");
      const File tar = File::for_reading(scratch / "root.tar");
      const CapturedProcess import = capture_process(
          {.argv = {client_.program(), "import", "--change", "LABEL wheelworks.root=1", "-", image},
           .fds = {{STDIN_FILENO, tar.fd()}},
           .cancel = &cancel});
      if (!import.succeeded()) throw start_failure(name(), import.error_output);
    }
    const std::scoped_lock guard(mutex_);
    return *images_.insert(image).first;
  }

  // In a container of its own, since the script's may have been killed. git refuses another user's folders.
  void give_mounts_to(ContainerUser user, const std::string& image, const Command& command) {
    Command chown{.argv = {"chown", "-R", "-h", fmt::format("{}:{}", user.user, user.group)},
                  .cwd = "/",
                  .env = command.env};
    for (const Mount& mount : command.mounts) {
      if (!mount.writable) continue;
      chown.mounts.push_back(mount);
      chown.argv.push_back(mount.target);
    }
    if (chown.mounts.empty()) return;
    const RunControl control{.output = [](std::string_view) {}};
    Container container(client_, store_);
    create(container, image, chown, control, {}, true);
    start(container, control);
  }

  bool must_copy(const Command& command, const Cancellation& cancel) {
    const std::scoped_lock guard(volumes_mutex_);
    if (!must_copy_) must_copy_ = !daemon_sees_cache(client_, store_, image_of(command.root_digest, cancel));
    return *must_copy_;
  }

  std::string mount_option(Container& container, const std::string& image, const Mount& mount,
                           const Cancellation& cancel) {
    if (!must_copy_.value_or(false))
      return bind_option(client_.traits(), mount.source, mount.target, mount.writable);
    if (mount.holds_socket) {
      throw Error(Fault::surroundings,
                  fmt::format("`network: pinned` needs {} to see the cache, and it does not", name()),
                  "mount the cache at the same path as on the daemon's host, or use --engine bwrap");
    }
    if (mount.writable || mount.target == control_folder) {
      return container.private_volumes.emplace_back(client_, image, mount.source, cancel)
          .mount_option(mount.target, mount.writable);
    }
    // A read-only folder never changes, so one copy serves the whole run.
    const std::scoped_lock guard(volumes_mutex_);
    const auto shared = shared_volumes_.try_emplace(mount.source, client_, image, mount.source, cancel).first;
    return shared->second.mount_option(mount.target, false);
  }

  void create(Container& container, const std::string& image, const Command& command,
              const RunControl& control, ContainerUser user, bool changes_root) {
    const fs::path folder = make_folders(container.control / "files");
    write_file(folder / start_file, start_script(command, user, control.interactive));
    if (!command.certificates.empty()) write_file(folder / certificates_copy, command.certificates);
    std::vector<std::string> arguments{"create", "--name", container.object.name()};
    append(arguments, client_.labels());
    append(arguments, container_options(client_.traits(), command, user, changes_root));
    if (control.interactive && ::isatty(STDIN_FILENO) == 1) arguments.emplace_back("--tty");
    arguments.push_back(
        mount_option(container, image, {.source = folder, .target = control_folder}, *control.cancel));
    for (const Mount& mount : command.mounts) {
      if (!mount.is_optional || !must_copy_.value_or(false))
        arguments.push_back(mount_option(container, image, mount, *control.cancel));
    }
    // A volume cannot hold a single file.
    const std::string processors = emulated_cpuinfo(command.architecture);
    if (!processors.empty() && !must_copy_.value_or(false)) {
      write_file(container.control / "cpuinfo", processors);
      arguments.push_back(bind_option(client_.traits(), container.control / "cpuinfo", cpuinfo_file, false));
    }
    append(arguments, extra_options_);
    // Through `env`, to be rid of the variables that the engine adds.
    append(arguments, {image, "/bin/sh", "-c",
                       fmt::format("exec /usr/bin/env -i /bin/sh {}/{}", control_folder, start_file)});
    // Not cancellable: the daemon would go on creating it after we had tried to remove it.
    client_.call(arguments);
  }

  ProcessResult start(const Container& container, const RunControl& control) const {
    const Pipe lifeline;
    std::string head;
    ProcessSpec spec = controlled_process(
        {client_.program(), "start", "--attach", "--interactive", container.object.name()}, control, head);
    if (!control.interactive) spec.fds[STDIN_FILENO] = lifeline.reader.get();
    const ProcessResult client = run_process(spec);

    // The times and the memory are those of the client, so they are left out.
    ProcessResult result{.ending = client.ending, .exit_code = client.exit_code, .signal = client.signal};
    if (client.ending != ProcessResult::Ending::by_itself || client.signal != 0) {
      client_.attempt({"kill", container.object.name()});
    } else if (client.exit_code != 0) {
      throw_unless_it_ran(container, head);
      decode_signal(result);
    }
    return result;
  }

  void throw_unless_it_ran(const Container& container, const std::string& output) const {
    const std::string state = client_.call(
        {"container", "inspect", "--format", "{{.State.Status}} {{.State.Error}}", container.object.name()});
    const bool ran = trim(state) == "exited" || trim(state) == "stopped";
    // The runtime reports this one as if the command had.
    if (!ran || output.starts_with("exec /bin/sh: ")) throw start_failure(name(), output);
  }

  void copy_back(Container& container, const Cancellation& cancel) const {
    for (auto volume = std::next(container.private_volumes.begin());
         volume != container.private_volumes.end(); ++volume) {
      volume->copy_back(store_, cancel);
    }
  }

  const store::Store& store_;
  EngineClient client_;
  std::vector<std::string> extra_options_;
  std::mutex mutex_;
  std::set<std::string> images_;
  std::mutex probe_mutex_;
  bool emulates_ = false;
  std::mutex volumes_mutex_;
  std::optional<bool> must_copy_;  // settled by the first run, which is the probe
  std::map<fs::path, Volume> shared_volumes_;
};

}  // namespace

std::unique_ptr<Executor> make_container_engine(const fs::path& program, std::vector<std::string> options,
                                                const store::Store& store) {
  return std::make_unique<ContainerEngine>(program, std::move(options), store);
}

}  // namespace ww::sandbox
