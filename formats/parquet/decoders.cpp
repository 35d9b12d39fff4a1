#include "formats/parquet/decoders.h"

#include "core/vectorised.h"
#include "formats/parquet/bits.h"

namespace tenon::connectors::parquet {
namespace {

using Page = std::shared_ptr<const void>;

// For a function of `count` alone, which cannot pass over a value without decoding it.
template <typename Decode>
Decoder picking(Decode decode) {
  return [decode](size_t count, std::optional<Rows> picks) mutable {
    const Vector values = decode(count);
    return picks ? values.take(*picks) : values;
  };
}

Text text_in_page(std::string_view bytes) {
  require(bytes.size() <= Text::kMaxSize, "a value is longer than 1 GB");
  return Text::from_padded(bytes.data(), static_cast<uint32_t>(bytes.size()));
}

// 0 for a type whose values differ in length.
size_t width_of(const Field& leaf) {
  if (leaf.physical == Physical::kFixedBytes) return leaf.length;
  return std::array<size_t, 7>{0, 4, 8, 12, 4, 8, 0}[static_cast<size_t>(*leaf.physical)];
}

// How many of the bytes are zero or not ASCII.
size_t count_odd_bytes(std::string_view bytes) {
  constexpr size_t kStep = 192;  // its count fits a byte
  const auto count_in = [](const char* first, size_t size) {
    uint8_t count = 0;
    for (size_t i = 0; i < size; ++i) count += static_cast<int8_t>(first[i]) <= 0 ? 1 : 0;
    return count;
  };
  size_t count = 0;
  for (; bytes.size() >= kStep; bytes.remove_prefix(kStep)) count += count_in(bytes.data(), kStep);
  return count + count_in(bytes.data(), bytes.size());
}

// Values that each follow their length. Texts that prove to be ASCII are given as such, and need no other check.
Vector all_counted(bool are_texts, std::string_view& bytes, const Page& page, size_t count) {
  Vector values(TypeId::kBytea, count);
  std::string_view rest = bytes;
  size_t longest = 0;
  size_t odd_in_lengths = 3 * count;
  for (Text& value : std::span(values.mutable_data<Text>(), count)) {
    const std::string_view text = take_counted(rest);
    longest = std::max(longest, text.size());
    odd_in_lengths += static_cast<int8_t>(text.size()) <= 0 ? 1 : 0;
    value = Text::from_padded(text.data(), static_cast<uint32_t>(text.size()));
  }
  require(longest <= Text::kMaxSize, "a value is longer than 1 GB");
  if (longest > Text::kInlineSize) values.keep_alive(page);
  // A length below 256 is one byte and three zeros.
  const bool is_ascii = longest < 256 && vectorised<count_odd_bytes>({bytes.data(), rest.data()}) == odd_in_lengths;
  bytes = rest;
  return is_ascii && are_texts ? values.retyped(TypeId::kText) : values;
}

Vector some_counted(std::string_view& bytes, const Page& page, size_t count, Rows picks) {
  std::array<std::string_view, kBatchRows> all;
  std::string_view rest = bytes;
  for (size_t i = 0; i < count; ++i) all[i] = take_counted(rest);
  bytes = rest;
  Vector values(TypeId::kBytea, picks.size());
  std::ranges::transform(picks, values.mutable_data<Text>(), [&](uint32_t row) { return text_in_page(all[row]); });
  values.keep_alive(page);
  return values;
}

Decoder plain_counted(bool are_texts, std::string_view bytes, const Page& page) {
  return [are_texts, bytes, page](size_t count, std::optional<Rows> picks) mutable {
    if (picks && 4 * picks->size() < count) return some_counted(bytes, page, count, *picks);
    const Vector values = all_counted(are_texts, bytes, page, count);
    return picks ? values.take(*picks) : values;
  };
}

template <size_t kWidth>
void copy_picked(const char* from, Rows picks, char* __restrict to) {
  for (size_t i = 0; i < picks.size(); ++i) std::memcpy(to + i * kWidth, from + size_t{picks[i]} * kWidth, kWidth);
}

Decoder plain(const Field& leaf, std::string_view bytes, const Page& page) {
  const Type type = stored_type(*leaf.physical);
  const size_t width = width_of(leaf);
  if (type.id == TypeId::kBoolean) {
    return picking([bytes, bit = size_t{0}](size_t count) mutable {
      require(bit + count <= bytes.size() * 8, "a page ends early");
      Vector values(TypeId::kBoolean, count);
      for (size_t i = 0; i < count; ++i, ++bit) values.mutable_data<uint8_t>()[i] = bytes[bit / 8] >> (bit % 8) & 1;
      return values;
    });
  }
  if (leaf.physical == Physical::kBytes)
    return plain_counted(
        leaf.annotation.kind != Logical::kDecimal && (leaf.type.id == TypeId::kText || leaf.is_parsed()), bytes, page);
  if (type.id == TypeId::kBytea) {
    return picking([bytes, width, page](size_t count) mutable {
      Vector values(TypeId::kBytea, count);
      for (Text& value : std::span(values.mutable_data<Text>(), count)) value = text_in_page(take_bytes(bytes, width));
      values.keep_alive(page);
      return values;
    });
  }
  return [type, bytes, width](size_t count, std::optional<Rows> picks) mutable {
    const std::string_view taken = take_bytes(bytes, count * width);
    Vector values(type, picks ? picks->size() : count);
    if (picks) {
      (width == 4 ? copy_picked<4> : copy_picked<8>)(taken.data(), *picks, values.mutable_data<char>());
    } else {
      std::copy(taken.begin(), taken.end(), values.mutable_data<char>());
    }
    return values;
  };
}

Decoder byte_streams(const Field& leaf, std::string_view bytes) {
  const Type type = stored_type(*leaf.physical);
  const size_t width = width_of(leaf);
  return picking([type, bytes, width, first = size_t{0}](size_t count) mutable {
    const size_t total = bytes.size() / width;
    require(first + count <= total && bytes.size() % width == 0, "a page ends early");
    Vector values(type, count);
    char* joined = type.id == TypeId::kBytea ? values.allocate_text(count * width) : values.mutable_data<char>();
    for (size_t stream = 0; stream < width && count > 0; ++stream) {
      for (size_t i = 0; i < count; ++i) joined[i * width + stream] = bytes[stream * total + first + i];
    }
    for (size_t i = 0; i < count && type.id == TypeId::kBytea; ++i)
      values.mutable_data<Text>()[i] = Text({joined + i * width, width});
    first += count;
    return values;
  });
}

Decoder delta_texts(const Field& leaf, bool has_prefixes, std::string_view bytes) {
  std::optional<DeltaDecoder> prefixes;
  if (has_prefixes) bytes = prefixes.emplace(bytes).bytes_after();
  DeltaDecoder lengths(bytes);
  return picking([prefixes, lengths, rest = lengths.bytes_after(), last = std::string(),
                  width = width_of(leaf)](size_t count) mutable {
    Vector values(TypeId::kBytea, count);
    size_t total = 0;
    for (Text& value : std::span(values.mutable_data<Text>(), count)) {
      const auto shared = static_cast<uint32_t>(prefixes ? prefixes->next() : 0);
      require(shared <= last.size(), "a value shares more than the one before it has");
      last.resize(shared);
      last += take_bytes(rest, static_cast<uint32_t>(lengths.next()));
      require(width == 0 || last.size() == width, "a value has the wrong length");
      require((total += last.size()) <= Text::kMaxSize, "a batch of values is longer than 1 GB");
      value = values.store(last);
    }
    return values;
  });
}

template <typename T>
Decoder deltas(Type type, std::string_view bytes) {
  return picking([type, decoder = DeltaDecoder(bytes)](size_t count) mutable {
    Vector values(type, count);
    for (T& value : std::span(values.mutable_data<T>(), count)) value = static_cast<T>(decoder.next());
    return values;
  });
}

Decoder rle_booleans(std::string_view bytes) {
  return picking([decoder = RleDecoder(take_counted(bytes), 1)](size_t count) mutable {
    const Selection wide = decoder.read(count);
    Vector values(TypeId::kBoolean, count);
    std::transform(wide.begin(), wide.end(), values.mutable_data<uint8_t>(), [](uint32_t value) { return value & 1; });
    return values;
  });
}

}  // namespace

Decoder make_decoder(const Field& leaf, Encoding encoding, std::string_view bytes, const Page& page) {
  const Physical physical = *leaf.physical;
  if (encoding == Encoding::kPlain) return plain(leaf, bytes, page);
  if (encoding == Encoding::kRle && physical == Physical::kBoolean) return rle_booleans(bytes);
  if (encoding == Encoding::kDelta && physical == Physical::kInt32) return deltas<int32_t>(TypeId::kInteger, bytes);
  if (encoding == Encoding::kDelta && physical == Physical::kInt64) return deltas<int64_t>(TypeId::kBigint, bytes);
  if (encoding == Encoding::kByteStreams && width_of(leaf) > 0) return byte_streams(leaf, bytes);
  require(physical >= Physical::kBytes && (encoding == Encoding::kDeltaLengths || encoding == Encoding::kDeltaPrefixes),
          "a page's encoding does not fit its type");
  return delta_texts(leaf, encoding == Encoding::kDeltaPrefixes, bytes);
}

}  // namespace tenon::connectors::parquet
