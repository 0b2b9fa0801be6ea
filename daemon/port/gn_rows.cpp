#include "port/gn_rows.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace tw::port {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// One item with its comments.
struct Row {
  std::string above;  // Whole lines: blank ones and comments.
  std::string indent;
  std::string literal;
  std::string rest;  // The comma, a comment, and the line end.
  std::size_t item = kNone;
};

// Rows with nothing between them. gn format sorts each run on its own.
struct Run {
  std::string heading;  // Lines about the run, which stay at its top.
  std::vector<Row> rows;
  std::vector<std::pair<Row, std::size_t>> added;  // With the item that each follows in CMake.
  std::size_t section = 0;                         // The first run of those that are sorted as one.
};

std::size_t line_start(std::string_view text, std::size_t at) { return text.substr(0, at).rfind('\n') + 1; }
std::size_t next_line(std::string_view text, std::size_t at) { return text.find('\n', at) + 1; }

// A comment goes on in later lines that start in its column.
std::size_t end_of_row(std::string_view text, std::size_t item_end) {
  std::size_t end = next_line(text, item_end);
  const std::size_t mark = text.substr(0, end).find('#', item_end);
  if (mark == kNone) return end;
  const std::string continuation = std::string(mark - line_start(text, mark), ' ') + "#";
  while (text.substr(end).starts_with(continuation)) end = next_line(text, end);
  return end;
}

// "# Readers", "# Only on Windows:" and notes on formatting are about more than the next item.
bool is_heading(std::string_view comment) {
  const std::string text = to_lower(trim(comment));
  return text.ends_with(':') || contains(text, "gn format") || contains(text, "sorted") ||
         (std::ranges::count(text, ' ') <= 3 && !text.ends_with('.') && !contains(text, ":"));
}

// The length of the part of `above` that doesn't describe the item below it.
std::size_t heading_length(std::string_view above) {
  std::size_t length = 0;
  for (std::size_t at = 0; at < above.size(); at = next_line(above, at)) {
    if (trim(above.substr(at, next_line(above, at) - at)).empty()) length = next_line(above, at);
  }
  if (length == above.size() || is_heading(above.substr(length))) return above.size();
  return contains(above.substr(0, length), "#") ? length : 0;
}

bool by_literal(const Row& first, const Row& second) { return first.literal < second.literal; }

class RowEditor {
 public:
  RowEditor(const GnFile& file, const GnList& list, const ListStyle& style)
      : style_(style), indent_(style.indent + "  "), runs_(1) {
    if (has_one_item_per_line(file, list)) {
      read_lines(file.text, list);
      return;
    }
    head_ = style.newline;
    tail_ = style.indent;
    for (const GnItem& item : list.items) {
      add_row({"", indent_, file.text.substr(item.begin, item.end - item.begin), "," + style.newline});
    }
  }

  std::string apply(const ListEdit& edit) {
    std::set<std::size_t> inherited;
    for (const Insertion& insertion : edit.insertions) {
      Row row{"", indent_, insertion.literal, "," + style_.newline};
      if (insertion.heir_of && inherited.insert(*insertion.heir_of).second) {
        const auto [run, index] = places_[*insertion.heir_of];
        row.above = runs_[run].rows[index].above;
        row.rest = runs_[run].rows[index].rest;
      }
      runs_[run_for(insertion)].added.emplace_back(std::move(row), insertion.neighbour.value_or(kNone));
    }
    std::string body;
    for (Run& run : runs_) {
      merge(run);
      std::erase_if(run.rows, [&](const Row& row) { return edit.removals.contains(row.item); });
      write(run, body);
    }
    return head_ + body + (body.empty() && !contains(tail_, "#") ? style_.indent : tail_);
  }

 private:
  void read_lines(const std::string& text, const GnList& list) {
    std::size_t at = next_line(text, list.open);
    head_ = text.substr(list.open + 1, at - list.open - 1);
    for (const GnItem& item : list.items) {
      const std::size_t start = line_start(text, item.begin);
      const std::size_t end = end_of_row(text, item.end);
      indent_ = text.substr(start, item.begin - start);
      add_row({text.substr(at, start - at), indent_, text.substr(item.begin, item.end - item.begin),
               text.substr(item.end, end - item.end)});
      at = end;
    }
    tail_ = text.substr(at, list.close - at);
  }

  void add_row(Row row) {
    if (!row.above.empty()) {
      const std::size_t length = heading_length(row.above);
      Run run{.heading = row.above.substr(0, length), .section = runs_.size()};
      row.above.erase(0, length);
      if (runs_.back().rows.empty()) {
        run.section = 0;
        runs_.pop_back();
      } else if (run.heading.empty() && runs_.back().rows.back().literal < row.literal) {
        run.section = runs_.back().section;
      }
      runs_.push_back(std::move(run));
    }
    row.item = places_.size();
    places_.emplace_back(runs_.size() - 1, runs_.back().rows.size());
    runs_.back().rows.push_back(std::move(row));
  }

  std::size_t run_for(const Insertion& insertion) const {
    const auto known = insertion.heir_of ? insertion.heir_of : insertion.neighbour;
    const std::size_t section = known ? runs_[places_[*known].first].section : 0;
    const auto later = std::partition_point(runs_.begin() + section + 1, runs_.end(), [&](const Run& run) {
      return run.section == section && run.rows.front().literal < insertion.literal;
    });
    return later - runs_.begin() - 1;
  }

  void merge(Run& run) const {
    const bool by_name = style_.sorted || std::ranges::is_sorted(run.rows, by_literal);
    std::vector<std::pair<std::string_view, std::size_t>> order;
    for (std::size_t index = 0; index < run.rows.size(); ++index)
      order.emplace_back(run.rows[index].literal, index);
    std::ranges::sort(order);
    if (by_name) std::ranges::stable_sort(run.added, by_literal, &std::pair<Row, std::size_t>::first);

    // A new row follows the greatest smaller one, which also suits a list that is only nearly sorted.
    std::multimap<std::size_t, Row> arrivals;
    for (auto& [row, neighbour] : run.added) {
      const auto greater =
          std::ranges::lower_bound(order, std::pair<std::string_view, std::size_t>(row.literal, 0));
      std::size_t position = greater == order.begin() ? 0 : (greater - 1)->second + 1;
      if (!by_name) position = neighbour == kNone ? run.rows.size() : places_[neighbour].second + 1;
      arrivals.emplace(std::min(position, run.rows.size()), std::move(row));
    }
    std::vector<Row> rows;
    auto next = arrivals.begin();
    for (std::size_t index = 0; index <= run.rows.size(); ++index) {
      for (; next != arrivals.end() && next->first == index; ++next) rows.push_back(std::move(next->second));
      if (index < run.rows.size()) rows.push_back(std::move(run.rows[index]));
    }
    run.rows = std::move(rows);
  }

  void write(const Run& run, std::string& body) const {
    if (run.rows.empty()) return;
    write_comments(run.heading, true, body);
    for (const Row& row : run.rows) {
      const bool is_first = &row == &run.rows.front();
      if (!is_first || run.heading.empty()) {
        write_comments(row.above, is_first && row.item != kNone, body);
      } else {
        body += row.above;
      }
      const bool is_last = !runs_.back().rows.empty() && &row == &runs_.back().rows.back();
      const bool needs_comma = !trim(row.rest).starts_with(',') && !is_last;
      body += row.indent + row.literal + (needs_comma ? "," : "") + row.rest;
    }
  }

  // gn format wants a blank line above a comment, but none at the top of the list.
  void write_comments(std::string_view lines, bool in_place, std::string& body) const {
    if (lines.empty()) return;
    const bool has_blank = trim(lines.substr(0, next_line(lines, 0))).empty();
    if (body.empty() && has_blank) lines.remove_prefix(next_line(lines, 0));
    if (!body.empty() && !has_blank && !in_place) body += style_.newline;
    body += lines;
  }

  const ListStyle& style_;
  std::string indent_;
  std::string head_;
  std::string tail_;
  std::vector<Run> runs_;
  std::vector<std::pair<std::size_t, std::size_t>> places_;  // Each item's run and row.
};

}  // namespace

bool has_one_item_per_line(const GnFile& file, const GnList& list) {
  const auto breaks = [&](std::size_t from, std::size_t to) {
    return contains(std::string_view(file.text).substr(from, to - from), "\n");
  };
  std::size_t at = list.open;
  for (const GnItem& item : list.items) {
    if (!breaks(at, item.begin) || breaks(item.end, item.comma.value_or(item.end))) return false;
    at = item.end;
  }
  return breaks(at, list.close);
}

std::string edit_rows(const GnFile& file, const GnList& list, const ListEdit& edit, const ListStyle& style) {
  return RowEditor(file, list, style).apply(edit);
}

}  // namespace tw::port
