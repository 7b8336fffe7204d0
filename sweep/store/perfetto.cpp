#include "sweep/store/perfetto.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/files/output_file.h"
#include "core/names.h"
#include "core/version.h"

namespace podsim {
namespace {

constexpr int timeline_format_version = 1;

/// Cut short, so that the bound on events is one on bytes too.
std::string json_text(std::string_view text) {
  constexpr std::size_t longest = 200;
  const std::string shown = text.size() > longest ? std::string(text.substr(0, longest)) + "..." : std::string(text);
  return nlohmann::json(shown).dump(-1, ' ', false, nlohmann::json::error_handler_t::ignore);
}

std::string microseconds(std::int64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

/// Viewers would otherwise sort by name. `what` is "process" or "thread".
std::string naming(std::string_view what, std::string_view place, std::string_view name, std::size_t index) {
  return fmt::format(R"({{"ph":"M",{1},"name":"{0}_name","args":{{"name":{2}}}}},)"
                     "\n"
                     R"({{"ph":"M",{1},"name":"{0}_sort_index","args":{{"sort_index":{3}}}}})",
                     what, place, json_text(name), index);
}

std::string event_of(const RunTimeline::Span& span, std::string_view place) {
  const std::string shape = span.end_ns == span.start_ns
                                ? R"("ph":"i","s":"t")"
                                : fmt::format(R"("ph":"X","dur":{})", microseconds(span.end_ns - span.start_ns));
  std::string arguments = span.bottleneck.empty() ? "" : R"("bottleneck":)" + json_text(span.bottleneck);
  if (span.message_bytes > 0)
    arguments += fmt::format(R"({}"message_bytes":{})", arguments.empty() ? "" : ",", span.message_bytes);
  return fmt::format(R"({{"name":{},"cat":"{}",{},"ts":{},{},"args":{{{}}}}})", json_text(span.name), span.kind, place,
                     microseconds(span.start_ns), shape, arguments);
}

void write_events(std::ostream& out, const RunTimeline& timeline) {
  std::size_t process = 0;
  // Perfetto takes a thread with its process's number for the main one, and wants each number once.
  std::size_t thread = timeline.sections.size();
  for (const RunTimeline::Section& section : timeline.sections) {
    out << (process++ == 0 ? "\n" : ",\n");
    out << naming("process", fmt::format(R"("pid":{},"tid":0)", process), section.name, process);
    for (const RunTimeline::Track& track : section.tracks) {
      const std::string place = fmt::format(R"("pid":{},"tid":{})", process, ++thread);
      out << ",\n" << naming("thread", place, track.name, thread);
      for (const RunTimeline::Span& span : track.spans) out << ",\n" << event_of(span, place);
    }
  }
  if (timeline.left_out == 0) return;
  // Viewers do not show otherData on the timeline.
  out << fmt::format(",\n{{\"name\":{},{}}}", json_text(describe_left_out(timeline)),
                     R"("cat":"note","pid":1,"tid":0,"ts":0,"ph":"i","s":"g")");
}

}  // namespace

void check_timeline_path(const std::filesystem::path& path, bool replace) {
  // Another name is a slip, and may be that of an input or of the results.
  if (lower_case(path.extension().string()) != ".json")
    throw InputError("cannot write {}: a trace is JSON, so name it FILE.json", quote(path.string()));
  const OutputFile trial(path, replace);
}

void write_timeline(const std::filesystem::path& path, bool replace, const RunTimeline& timeline) {
  try {
    OutputFile(path, replace).write([&](std::ostream& out) {
      out << fmt::format(R"({{"otherData":{{"format_version":{},"podsim_version":"{}","left_out":{}}},)",
                         timeline_format_version, version(), timeline.left_out)
          << R"("displayTimeUnit":"ns","traceEvents":[)";
      write_events(out, timeline);
      out << "\n]}\n";
    });
  } catch (const InputError& error) {
    throw RunError("{}", error.what());  // the path was good at the start
  }
}

}  // namespace podsim
