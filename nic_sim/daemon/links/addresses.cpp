#include "nic_sim/daemon/links/addresses.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include <array>
#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <memory>
#include <utility>

#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/system_error.hpp"

namespace gnisim::daemon {
namespace {

namespace ip = boost::asio::ip;

struct OwnAddress {
  std::string interface;
  ip::address address;
};

// IPv4 first, and loopback last.
std::vector<OwnAddress> own_addresses() {
  ifaddrs* first = nullptr;
  checked(getifaddrs(&first), "cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> all(first, freeifaddrs);
  std::vector<OwnAddress> found;
  for (const ifaddrs* next = first; next != nullptr; next = next->ifa_next) {
    std::array<char, NI_MAXHOST> text{};
    if (next->ifa_addr == nullptr || (next->ifa_flags & IFF_UP) == 0 ||
        getnameinfo(next->ifa_addr, sizeof(sockaddr_in6), text.data(), text.size(), nullptr, 0,
                    NI_NUMERICHOST) != 0)
      continue;
    if (const ip::address address = ip::make_address(text.data());
        address.is_v4() || !address.to_v6().is_link_local())
      found.push_back({next->ifa_name, address});
  }
  std::stable_sort(found.begin(), found.end(), [](const OwnAddress& left, const OwnAddress& right) {
    return std::pair(left.address.is_loopback(), left.address.is_v6()) <
           std::pair(right.address.is_loopback(), right.address.is_v6());
  });
  return found;
}

bool lies_in(const ip::address& address, const std::string& subnet) {
  boost::system::error_code error;
  if (address.is_v4()) {
    const auto network = ip::make_network_v4(subnet, error);
    return !error && ip::network_v4(address.to_v4(), network.prefix_length()).network() == network.network();
  }
  const auto network = ip::make_network_v6(subnet, error);
  return !error && ip::network_v6(address.to_v6(), network.prefix_length()).network() == network.network();
}

}  // namespace

std::vector<std::string> addresses_of(const std::string& interface) {
  std::vector<std::string> addresses;
  std::vector<std::string> others;
  for (const auto& [name, address] : own_addresses()) {
    if (!interface.empty() && (name == interface || lies_in(address, interface)))
      return {address.to_string()};
    if (interface.empty() && addresses.size() < addresses_max &&
        (addresses.empty() || !address.is_loopback()))
      addresses.push_back(address.to_string());
    others.push_back(name + ' ' + address.to_string());
  }
  if (addresses.empty())
    refuse(Code::invalid_param,
           "the host {} has no interface {} that is up; give --interface one of these, by name or subnet: {}",
           host_name(), faults::in_quotes(interface), fmt::join(others, ", "));
  return addresses;
}

}  // namespace gnisim::daemon
