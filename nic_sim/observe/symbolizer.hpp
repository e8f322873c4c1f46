// Turns places in code into functions and source lines, from the files' symbols and debug information.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "nic_sim/host/modules.hpp"
#include "nic_sim/model/call_stack.hpp"

namespace gnisim::observe {

// As the programmer would write it: without parameters, and without the suffix of a compiler's clone.
std::string plain_name(const char* symbol);

// The variable that lies at this address of the file, by its symbol; empty if there is none.
std::string variable_at(const CodePlace& place);

// It reads each file once, so it should not outlast a job: the user may build again.
class Symbolizer {
 public:
  Symbolizer();
  ~Symbolizer();

  // `returns` are return addresses, innermost first. Of a run of gnisim's own frames only the outermost is
  // kept, which is the call that the program made.
  CallStack resolve(std::span<const CodePlace> returns);

 private:
  class File;

  File& file(const std::string& path);

  std::map<std::string, std::unique_ptr<File>> files_;
};

}  // namespace gnisim::observe
