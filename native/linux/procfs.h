#pragma once

#include <string>
#include <vector>

namespace oma {

std::string proc_path(int pid, const std::string& entry);

// These give an empty result for a process that is gone or hidden. They throw std::system_error when out of
// descriptors or memory, which must never pass for "gone".
std::string read_proc_file(const std::string& path);
std::string read_proc_link(const std::string& path);
std::vector<int> list_numbered_entries(const std::string& folder);

}  // namespace oma
