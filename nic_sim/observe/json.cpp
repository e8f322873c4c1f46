#include "nic_sim/observe/json.hpp"

#include "nic_sim/host/modules.hpp"

namespace gnisim::observe {

std::string dump(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json json_of(const CallStack& stack) {
  Json frames = Json::array();
  for (const SourceFrame& frame : stack)
    frames.push_back({{"function", frame.function},
                      {"file", frame.file},
                      {"line", frame.line},
                      {"module", frame.module},
                      {"offset", frame.offset}});
  return frames;
}

CallStack stack_from(const Json& frames) {
  CallStack stack;
  for (const Json& frame : frames) {
    const std::string module = frame.at("module");
    stack.push_back({frame.at("function"), frame.at("file"), frame.at("line"), module, frame.at("offset"),
                     is_own_library(module)});
  }
  return stack;
}

}  // namespace gnisim::observe
