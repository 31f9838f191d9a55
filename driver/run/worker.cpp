#include "driver/run/worker.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <optional>
#include <set>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>

#include "driver/model/result.hpp"

namespace benchjit::driver {
namespace {

// Results as bytes, for the way from a worker to its supervisor, which is the same program. One description of each
// type serves both directions: `raw` either appends bytes or overwrites them, and a size or an alternative that is read
// is then applied to its container.
template <class Raw>
class Archive {
 public:
  explicit Archive(Raw raw) : raw_(raw) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (visit(fields), ...);
  }

 private:
  template <class Plain>
  requires std::is_trivially_copyable_v<Plain>
  void visit(Plain& value) { raw_(&value, sizeof value); }

  void visit(std::string& text) {
    resize(text);
    raw_(text.data(), text.size());
  }

  template <class Item>
  void visit(std::vector<Item>& items) {
    resize(items);
    for (Item& item : items) visit(item);
  }

  template <class Second>
  void visit(std::pair<std::string, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  void visit(Value& value) {
    static const std::array<Value, std::variant_size_v<Value>> alternatives{0.0, std::int64_t{}, std::uint64_t{},
                                                                            std::string()};
    std::size_t index = value.index();
    visit(index);
    if (index != value.index()) value = alternatives.at(index);
    std::visit(*this, value);
  }

  template <class Item>
  requires(!std::is_trivially_copyable_v<Item>) void visit(std::optional<Item>& item) {
    bool present = item.has_value();
    visit(present);
    if (present) visit(item ? *item : item.emplace());
  }

  template <ListsMembers Record>
  requires(!std::is_trivially_copyable_v<Record>) void visit(Record& record) {
    if constexpr (std::is_same_v<Record, Mismatches>) record.deviations.parts(*this);
    if constexpr (std::is_same_v<Record, Result>) visit(record.checked_calls);
    Record::members([&, this](std::string_view /*key*/, auto member, Saved /*saved*/) { this->visit(record.*member); });
  }

  template <class Container>
  void resize(Container& container) {
    std::size_t size = container.size();
    visit(size);
    container.resize(size);
  }

  Raw raw_;
};

std::string encode_message(std::vector<Result> results) {
  std::string message(sizeof(std::size_t), '\0');
  Archive([&](void* bytes, std::size_t size) { message.append(static_cast<const char*>(bytes), size); })(results);
  const std::size_t size = message.size();
  std::memcpy(message.data(), &size, sizeof size);
  return message;
}

// Takes the first message off `bytes`, if all of it is there.
std::optional<std::vector<Result>> decode_message(std::string_view& bytes) {
  std::size_t message_size = 0;
  if (bytes.size() < sizeof message_size) return std::nullopt;
  std::memcpy(&message_size, bytes.data(), sizeof message_size);
  if (bytes.size() < message_size) return std::nullopt;
  std::string_view body = bytes.substr(0, message_size).substr(sizeof message_size);
  bytes.remove_prefix(message_size);
  std::vector<Result> results;
  Archive([&](void* field, std::size_t size) {
    if (body.copy(static_cast<char*>(field), size) != size) throw std::runtime_error("a worker's message is damaged");
    body.remove_prefix(size);
  })(results);
  return results;
}

void send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void serve(const Workload& workload, int socket, Activity& activity) {
  JobRunner runner(workload.preparation, activity, Stepping::allowed);
  const Casualties none;
  for (JobRange jobs; recv(socket, &jobs, sizeof jobs, MSG_WAITALL) == sizeof jobs;) {
    for (std::size_t job = jobs.begin; job < jobs.end; ++job) {
      const auto casualties = workload.casualties.find(job);
      const std::string message = encode_message(
          runner.run(workload.jobs[job], casualties == workload.casualties.end() ? none : casualties->second));
      std::fflush(stdout);
      send_all(socket, message);
    }
  }
  // What a library's calls have done may show only now.
  std::set<void*> unloaded;
  for (const LoadedLibrary& library : workload.preparation.libraries) {
    if (unloaded.insert(library.handle).second) run_destructors(library.backend, library.handle, activity);
  }
  // It waits to be killed, so that any other ending is a library's doing.
  shutdown(socket, SHUT_WR);
  while (true) pause();
}

}  // namespace

Worker::Worker(const Workload& workload)
    : Child([&](int socket, Activity& activity) { serve(workload, socket, activity); }) {}

void Worker::assign(JobRange jobs) const { send_all(socket(), {reinterpret_cast<const char*>(&jobs), sizeof jobs}); }

std::optional<Violation> Worker::dismiss() {
  shutdown(socket(), SHUT_WR);
  return await_end(library_timeout_seconds);
}

bool Worker::receive(const std::function<void(std::vector<Result>)>& deliver) {
  std::array<char, 65536> piece;
  ssize_t received = 0;
  while ((received = recv(socket(), piece.data(), piece.size(), MSG_DONTWAIT)) > 0) {
    unread_.append(piece.data(), static_cast<std::size_t>(received));
  }
  const bool alive = received < 0 && errno == EAGAIN;
  std::string_view rest = unread_;
  while (std::optional<std::vector<Result>> results = decode_message(rest)) deliver(std::move(*results));
  unread_.erase(0, unread_.size() - rest.size());
  return alive;
}

}  // namespace benchjit::driver
