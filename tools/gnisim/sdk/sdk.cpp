#include "tools/gnisim/sdk/sdk.hpp"

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

Sdk Sdk::find() {
  const auto own = std::filesystem::canonical("/proc/self/exe").parent_path();
  // The SDK is an installation, or the links that stand for one in a build folder.
  for (const auto& bin : {own, own.parent_path() / "sdk" / "bin"}) {
    Sdk sdk{bin, (bin / GNISIM_BINDIR_TO_LIBDIR).lexically_normal(),
            (bin / GNISIM_BINDIR_TO_INCLUDEDIR).lexically_normal()};
    if (exists(sdk.lib / "libugni.so.0")) return sdk;
  }
  fail("there is no libugni in {}; install gnisim again",
       (own / GNISIM_BINDIR_TO_LIBDIR).lexically_normal().string());
}

}  // namespace gnisim::command
