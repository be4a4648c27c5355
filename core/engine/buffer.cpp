#include "core/engine/buffer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace rql::engine {

template <class T>
T* Buffer::Side<T>::write(Buffer& buffer) {
  opened = 0;
  entries.reserve<T>(buffer.capacity_ * buffer.width_, *buffer.budget_,
                     buffer.position(buffer.held_.end) * buffer.width_);
  return at(buffer, buffer.held_.end);
}

template <class T>
void Buffer::Side<T>::commit(Buffer& buffer) {
  const Range held = buffer.held_;
  const T shared = opened;
  const bool was_in_use = in_use(buffer);
  if (!was_in_use && shared != 0 && (shared == common || held.empty())) {
    common = shared;
    return;
  }
  T* const batch = write(buffer);
  if (!was_in_use) std::fill(batch - held.size() * buffer.width_, batch, common);
  if (shared == 0) {
    uniform_from = held.end + static_cast<std::int64_t>(buffer.opened_);
    return;
  }
  std::fill_n(batch, buffer.opened_ * buffer.width_, shared);
  if (shared != common) uniform_from = held.end;
  common = shared;
}

template <class T>
void Buffer::Side<T>::move(Buffer& buffer, std::size_t from, std::size_t to, std::size_t count) {
  if (!in_use(buffer)) return;
  const std::size_t width = buffer.width_;
  T* const all = entries.reserve<T>(buffer.capacity_ * width, *buffer.budget_, (from + count) * width);
  std::memmove(all + to * width, all + from * width, count * width * sizeof(T));
}

void Buffer::restart(std::int64_t index) {
  held_ = {index, index};
  start_ = 0;
  valid_.uniform_from = denominators_.uniform_from = -endless;
  if (std::exchange(is_borrowed_, false)) base_ = numbers_.data();
}

bool Buffer::borrow(const std::byte* rows) {
  if (!held_.empty()) return is_borrowed_ && rows == address(held_.end);
  restart(held_.end);
  base_ = const_cast<std::byte*>(rows);
  return is_borrowed_ = true;
}

void Buffer::stop_borrowing() {
  if (!is_borrowed_) return;
  const Range held = held_;
  const Slice rows = slice(held);
  const std::size_t opened = opened_;
  restart(held.first);
  if (!held.empty()) append(rows, held.size(), held.first);
  open(opened, held.first);
}

void Buffer::copy_from(const Buffer& newer, std::int64_t keep) {
  keep = std::clamp(keep, newer.held_.first, newer.held_.end);
  if (newer.is_borrowed_) {
    restart(keep);
    borrow(static_cast<const std::byte*>(newer.address(keep)));
    held_.end = newer.held_.end;
    valid_.common = 1;
    return;
  }
  if (keep < held_.first || keep > held_.end) restart(keep);
  const Range missing{held_.end, newer.held_.end};
  if (!missing.empty()) append(newer.slice(missing), missing.size(), keep);
}

void Buffer::append(const Slice& from, std::size_t rows, std::int64_t keep) {
  const std::size_t count = rows * width_;
  open(rows, keep);
  stop_borrowing();
  if (type_ == Type::string)
    std::copy_n(from.as<std::string>(), count, values<std::string>());
  else
    std::memcpy(values(), from.values, rows * row_bytes_);
  if (from.valid != nullptr) std::copy_n(from.valid, count, valid());
  if (from.denominators != nullptr)
    std::copy_n(from.denominators, count, denominators());
  else
    share_denominator(from.denominator);
  commit();
}

void Buffer::open(std::size_t count, std::int64_t keep) {
  opened_ = count;
  valid_.share(1);
  denominators_.share(1);
  keep = std::clamp(keep, held_.first, held_.end);
  if (keep == held_.end) restart(keep);
  if (is_borrowed_) {
    start_ = position(keep);
    held_.first = keep;
  } else if (position(held_.end) + count > capacity_) {
    rearrange(keep);
  }
}

/// Moves what is kept to the front. Half as much again stays free, so that each value is moved only a few times.
void Buffer::rearrange(std::int64_t keep) {
  const std::size_t from = position(keep);
  const auto kept = static_cast<std::size_t>(held_.end - keep);
  const bool is_text = type_ == Type::string;
  // The next batch starts on a cache line.
  const std::size_t to = is_text || width_ > 1 ? 0 : -kept % (Bytes::line / row_bytes_);
  const std::size_t needed = to + kept + kept / 2 + opened_;
  const std::size_t old_capacity = capacity_;
  if (needed > capacity_) capacity_ = std::max(needed + needed / 8, static_cast<std::size_t>(expected_));

  if (is_text) {
    budget_->spend(static_cast<std::int64_t>((capacity_ - old_capacity) * row_bytes_));
    strings_.resize(capacity_ * width_);
    // Swapping keeps each string's allocation for reuse.
    for (std::size_t at = 0; from != 0 && at < kept * width_; ++at) strings_[at].swap(strings_[from * width_ + at]);
    base_ = reinterpret_cast<std::byte*>(strings_.data());
  } else {
    base_ = numbers_.reserve(capacity_ * row_bytes_, *budget_, (from + kept) * row_bytes_);
    std::memmove(base_ + to * row_bytes_, base_ + from * row_bytes_, kept * row_bytes_);
  }
  held_.first = keep;
  start_ = to;
  valid_.move(*this, from, to, kept);
  denominators_.move(*this, from, to, kept);
}

const std::uint8_t* Buffer::nulls() {
  if (valid_.opened != 0) return nullptr;
  const std::uint8_t* const mask = valid_.at(*this, held_.end);
  if (std::memchr(mask, 0, opened_ * width_) != nullptr) return mask;
  drop_valid();
  return nullptr;
}

void Buffer::commit() {
  valid_.commit(*this);
  if (type_ == Type::rational) denominators_.commit(*this);
  held_.end += static_cast<std::int64_t>(opened_);
}

template struct Buffer::Side<std::uint8_t>;
template struct Buffer::Side<std::int32_t>;

} // namespace rql::engine
