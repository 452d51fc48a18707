#include "apps/aggregate/csv_rows.hpp"

#include <algorithm>

namespace spb::apps::aggregate {
namespace {

constexpr std::size_t kPieceBytes = 65'536;
constexpr std::size_t kMaxFieldBytes = 1'000'000;
constexpr std::size_t kMaxFields = 20'000;

}  // namespace

CsvRows::CsvRows(const std::string& path) : file_(path, false) {
  load();
  const std::string_view first(piece_.data(), piece_.size());
  if (first.starts_with("\xFF\xFE") || first.starts_with("\xFE\xFF"))
    refuse("it is in UTF-16. Save it as CSV in UTF-8");
  if (first.substr(0, 200).find('\0') != std::string_view::npos)
    refuse("it is not text. Save it as CSV in UTF-8");
  if (first.starts_with("\xEF\xBB\xBF")) start_.offset = 3;
}

void CsvRows::refuse(const std::string& cause, std::uint64_t line) const {
  throw InputError(path() + ", line " + std::to_string(line != 0 ? line : row_line_) + ": " +
                   cause + ".");
}

void CsvRows::go_to(Place place) {
  piece_ = {};
  piece_offset_ = place.offset;
  at_ = 0;
  line_ = place.line;
}

bool CsvRows::load() {
  piece_offset_ += std::exchange(at_, 0);
  piece_ = file_.read(piece_offset_,
                      std::min<std::uint64_t>(kPieceBytes, file_.size() - piece_offset_), buffer_);
  return !piece_.empty();
}

bool CsvRows::take_line_end() {
  const int first = peek();
  if (first != '\r' && first != '\n') return false;
  ++at_;
  if (first == '\r' && peek() == '\n') ++at_;
  ++line_;
  return true;
}

void CsvRows::add(std::string& field) {
  if (field.size() == kMaxFieldBytes) refuse("a field is longer than 1 MB. A quote may be open");
  field += piece_[at_++];
}

void CsvRows::read_quoted(std::string& field, bool lenient) {
  for (++at_;;) {
    const int next = peek();
    if (lenient && (next == kEnd || next == '\r' || next == '\n')) return;
    if (next == kEnd) refuse("a quote is never closed");
    if (take_line_end()) {
      field += '\n';
      continue;
    }
    if (next == '"') ++at_;
    if (next == '"' && peek() != '"') return;
    add(field);
  }
}

void CsvRows::read_field(std::string& field, char delimiter, bool lenient) {
  const auto is_space = [delimiter](int each) {
    return each == ' ' || (each == '\t' && delimiter != '\t');
  };
  field.clear();
  while (is_space(peek())) ++at_;
  const bool quoted = peek() == '"';
  if (quoted) read_quoted(field, lenient);
  const std::size_t inside = field.size();
  for (int next = 0; (next = peek()) != delimiter && next != '\n' && next != '\r' && next != kEnd;)
    add(field);
  while (field.size() > inside && is_space(field.back())) field.pop_back();
  if (quoted && field.size() != inside && !lenient)
    refuse("text follows a closing quote. A quote inside a field is written twice");
}

std::span<const std::string> CsvRows::next(char delimiter, bool lenient) {
  while (peek() != kEnd) {
    row_line_ = line_;
    std::size_t count = 0;
    bool blank = true;
    for (;; ++at_) {
      if (count == kMaxFields) refuse("it has over 20,000 fields");
      if (count == fields_.size()) fields_.emplace_back();
      read_field(fields_[count], delimiter, lenient);
      blank = fields_[count++].empty() && blank;
      if (peek() != delimiter) break;
    }
    take_line_end();
    if (!blank) return std::span(fields_).first(count);
  }
  return {};
}

}  // namespace spb::apps::aggregate
