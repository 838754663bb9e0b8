// Ops on str and bytes. Except for Split, Join and ToBytes, each works on every item of any shape.
// docs/text.md gives the details.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/value.h"

namespace headrace::ops {

// The parts of one string, as a vector: between runs of ASCII white space, or between each `sep`.
inline Value Split(const Operand& s, const std::optional<std::string>& sep = {}) {
  return Apply("split", {s.value}, {{"sep", sep}}, s.location);
}
// The items of one array, as one string.
inline Value Join(const Operand& array, std::string_view sep = "") {
  return Apply("join", {array.value}, {{"sep", sep}}, array.location);
}
// Several scalars, as one string.
inline Value Join(std::initializer_list<Operand> parts, std::string_view sep = "",
                  Location location = Location::Here()) {
  std::vector<Value> values;
  for (const Operand& part : parts) values.push_back(part.value);
  return Apply("join", values, {{"sep", sep}}, location);
}

// As Python's methods: Unicode for str, ASCII for bytes.
inline Value Lower(const Operand& s) { return Apply("lower", {s.value}, {}, s.location); }
inline Value Upper(const Operand& s) { return Apply("upper", {s.value}, {}, s.location); }
inline Value Strip(const Operand& s, const std::optional<std::string>& chars = {}) {
  return Apply("strip", {s.value}, {{"chars", chars}}, s.location);
}

// Replaces every match of an RE2 pattern. In `rewrite`, \1 to \9 are groups and \0 is the match.
inline Value RegexReplace(const Operand& s, std::string_view pattern, std::string_view rewrite) {
  return Apply("regex_replace", {s.value}, {{"pattern", pattern}, {"rewrite", rewrite}},
               s.location);
}

// Text that is not a number, or does not fit, is a DataError.
inline Value ToNumber(const Operand& s, DType dtype = DType::kFloat32) {
  return Apply("to_number", {s.value}, {{"dtype", dtype}}, s.location);
}
// The bytes of one string, as a uint8 vector.
inline Value ToBytes(const Operand& s) { return Apply("to_bytes", {s.value}, {}, s.location); }
// TensorFlow's to_hash_bucket_fast.
inline Value HashBucket(const Operand& s, int64_t buckets) {
  return Apply("hash_bucket", {s.value}, {{"buckets", buckets}}, s.location);
}
// Characters of a str, bytes of bytes.
inline Value StringLength(const Operand& s) {
  return Apply("string_length", {s.value}, {}, s.location);
}

// From str to bytes and back. Decoding what is not UTF-8 is a DataError.
inline Value Encode(const Operand& s) { return Apply("encode", {s.value}, {}, s.location); }
inline Value Decode(const Operand& b) { return Apply("decode", {b.value}, {}, b.location); }

// A file's contents as bytes, read anew each time.
inline Value ReadFile(const Operand& path) {
  return Apply("read_file", {path.value}, {}, path.location);
}

}  // namespace headrace::ops
