#include "addon/keeper_handle.h"

#include <memory>
#include <mutex>
#include <thread>

#include "addon/convert.h"
#include "os/keeper_link.h"

namespace oma {
namespace {

// Shared by JavaScript and the reading thread, either of which may end first. A thread, because Node-API offers no
// other way to wait for a descriptor, and node:net is slow to load.
struct Channel {
  std::unique_ptr<KeeperLink> link;  // dropped on the main thread, once the reading thread is done with it
  Napi::ThreadSafeFunction listener;
  std::mutex mutex;
  bool listening = true;
  bool has_ended = false;  // these two belong to the main thread
  bool is_closed = false;

  void drop_link_if_unused() {
    if (has_ended && is_closed) link.reset();
  }
};

void relay_reports(const std::shared_ptr<Channel>& channel) {
  for (bool ended = false; !ended;) {
    const std::string text = channel->link->receive();
    ended = text.empty();
    const std::lock_guard lock(channel->mutex);
    if (!channel->listening) continue;
    // NOLINTNEXTLINE(bugprone-exception-escape): moving the closure copies `text`
    const napi_status status = channel->listener.NonBlockingCall([text, channel](Napi::Env env, Napi::Function call) {
      channel->has_ended = text.empty();
      channel->drop_link_if_unused();
      call({Napi::String::New(env, text)});
    });
    if (status != napi_ok) {
      channel->listening = false;
    } else if (ended) {
      channel->listener.Release();
    }
  }
}

class KeeperHandle : public Napi::ObjectWrap<KeeperHandle> {
 public:
  // new KeeperHandle({path, shareTerminal, descriptors}, listener)
  explicit KeeperHandle(const Napi::CallbackInfo& info) : ObjectWrap(info) {
    const auto options = info[0].As<Napi::Object>();
    channel_->link = KeeperLink::start({string_from(options.Get("path")), options.Get("shareTerminal").ToBoolean(),
                                        list_from(options.Get("descriptors"), int_from)});
    info.This().As<Napi::Object>().Set("identity", to_js(info.Env(), channel_->link->identity()));

    // Also runs when a worker thread is torn down, which must end its trees as the death of a process would.
    const auto on_close = [channel = channel_](Napi::Env /*env*/) {
      const std::lock_guard lock(channel->mutex);
      channel->listening = false;
      if (channel->link) channel->link->hang_up();
    };
    channel_->listener = Napi::ThreadSafeFunction::New(info.Env(), info[1].As<Napi::Function>(), "oma", 0, 1, on_close);
    try {
      std::thread(relay_reports, channel_).detach();
    } catch (const std::system_error&) {
      channel_->listener.Release();
      throw;
    }
  }

  Napi::Value send(const Napi::CallbackInfo& info) {
    const auto bytes = info[0].As<Napi::Buffer<char>>();
    return Napi::Boolean::New(info.Env(), !channel_->has_ended && channel_->link->send({bytes.Data(), bytes.Length()}));
  }

  void hang_up(const Napi::CallbackInfo& /*info*/) {
    if (channel_->link) channel_->link->hang_up();
  }

  void close(const Napi::CallbackInfo& info) {
    hang_up(info);
    channel_->is_closed = true;
    channel_->drop_link_if_unused();
  }

  void keep_event_loop_alive(const Napi::CallbackInfo& info) {
    if (channel_->has_ended) return;
    if (info[0].ToBoolean()) {
      channel_->listener.Ref(info.Env());
    } else {
      channel_->listener.Unref(info.Env());
    }
  }

 private:
  std::shared_ptr<Channel> channel_ = std::make_shared<Channel>();
};

}  // namespace

Napi::Function define_keeper_handle(Napi::Env env) {
  return KeeperHandle::DefineClass(
      env, "KeeperHandle",
      {KeeperHandle::InstanceMethod<&KeeperHandle::send>("send"),
       KeeperHandle::InstanceMethod<&KeeperHandle::hang_up>("hangUp"),
       KeeperHandle::InstanceMethod<&KeeperHandle::close>("close"),
       KeeperHandle::InstanceMethod<&KeeperHandle::keep_event_loop_alive>("keepEventLoopAlive")});
}

}  // namespace oma
