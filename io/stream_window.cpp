#include "io/stream_window.h"

#include "core/interrupts.h"

namespace tenon {

void StreamWindow::read_until(uint64_t offset, uint64_t end) {
  if (!stream_ || offset < begin_) {
    stream_.reset();
    pieces_.clear();
    begin_ = end_ = 0;
    stream_ = open_();
  }
  try {
    while (end_ < end && end_ != size_) {
      check_interrupts();
      const size_t bytes = pieces_.emplace_back(stream_->next()).size();
      end_ += bytes;
      if (bytes == 0) size_ = end_;
      // The last bytes stay, for whoever reads past the end and then looks at them.
      for (; begin_ + pieces_.front().size() + kept_bytes_ < std::min(offset, end_); pieces_.pop_front())
        begin_ += pieces_.front().size();
    }
  } catch (...) {
    stream_.reset();
    throw;
  }
}

size_t StreamWindow::read(uint64_t offset, std::span<char> into) {
  const std::scoped_lock lock(mutex_);
  read_until(offset, offset + into.size());
  size_t count = 0;
  uint64_t start = begin_;
  for (const std::string& piece : pieces_) {
    if (count < into.size() && offset + count < start + piece.size())
      count += piece.copy(into.data() + count, into.size() - count, offset + count - start);
    start += piece.size();
  }
  return count;
}

std::optional<uint64_t> StreamWindow::size() {
  const std::scoped_lock lock(mutex_);
  return size_;
}

uint64_t StreamWindow::bytes_so_far() {
  const std::scoped_lock lock(mutex_);
  return end_;
}

}  // namespace tenon
