// Reads the actions in the files of a log. Those of a Parquet checkpoint are given as a commit would have them.
#pragma once

#include "connectors/lake/json.h"
#include "io/input_file.h"

namespace tenon::connectors::delta {

// What it throws gets the file's name.
using TakeAction = std::function<void(std::string_view kind, lake::Json action)>;

// Of a commit, or of a checkpoint in JSON.
void read_json_actions(const FileName& name, std::string_view text, const TakeAction& take);
// Only those of some kinds, with the fields that a reader needs.
void read_checkpoint_actions(const FileName& name, std::span<const std::string_view> kinds, const TakeAction& take);

}  // namespace tenon::connectors::delta
