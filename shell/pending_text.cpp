#include "shell/pending_text.h"

#include <unistd.h>

#include <algorithm>

#include "core/memory.h"
#include "shell/interrupts.h"

namespace tenon::shell {

// The steps grow with the text, which keeps the repeated search for the end of one huge statement linear.
size_t PendingText::read_more() {
  constexpr size_t kReadSize = 64 * kKilobyte;
  const size_t size = text.size();
  text.resize(size + std::max(size, kReadSize));
  while (true) {
    Interrupts::check();
    const ssize_t count = read(descriptor, text.data() + size, text.size() - size);
    if (count >= 0) {
      text.resize(size + count);
      return count;
    }
    if (const int number = errno; number != EINTR) throw system_error(fmt::format("read \"{}\"", file), number);
  }
}

void PendingText::drop(size_t count) {
  line += std::count(text.data(), text.data() + count, '\n');
  text.erase(0, count);
}

}  // namespace tenon::shell
