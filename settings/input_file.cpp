#include "settings/input_file.h"

#include <utility>

#include <fmt/format.h>

#include "core/files/text_file.h"
#include "core/names.h"

namespace podsim {

InputFile::InputFile(Setting& setting, std::filesystem::path folder) : setting_(setting), folder_(std::move(folder)) {
  if (setting.values.front().find('\n') == std::string::npos) path_ = folder_ / setting.values.front();
}

std::string InputFile::name() const { return path_ ? printable(path_->string()) : "inline table"; }

const std::string& InputFile::text() {
  if (!path_) return setting_.values.front();
  if (!text_) text_ = read_table_file(*path_);
  return *text_;
}

bool InputFile::is_worth_inlining() {
  constexpr std::size_t small = 64U << 10;
  return path_ && (text().size() <= small || !std::filesystem::is_regular_file(*path_));
}

void InputFile::accept(std::shared_ptr<const SettingContents> contents, std::string inlined) {
  setting_.contents = std::move(contents);
  if (path_)
    setting_.values.front() = inlined.empty() ? std::filesystem::absolute(*path_).string() : std::move(inlined);
}

InputFiles::InputFiles(Settings& settings, std::filesystem::path folder)
    : settings_(settings), folder_(std::move(folder)) {}

InputFile* InputFiles::unread(std::string_view key) {
  const auto found = settings_.find(key);
  if (found == settings_.end() || found->second.contents) return nullptr;
  return &files_.try_emplace(found->first, found->second, folder_).first->second;
}

std::string with_checksum(std::string_view what, std::uint64_t checksum) {
  return fmt::format("{} (checksum {:016x})", what, checksum);
}

}  // namespace podsim
