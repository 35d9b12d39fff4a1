// TCP carries no credentials, but the kernel knows who made each socket. The client's is the one whose addresses are
// those of the service's, the other way round.
#include "service/local_account.h"

#include <fmt/core.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <fstream>
#include <sstream>

namespace tenon::service {
namespace {

// Both parts are in the network's byte order. An IPv4 address has the form that IPv6 maps it to.
struct TcpEnd {
  std::array<uint32_t, 4> address{};
  uint16_t port = 0;

  explicit TcpEnd(const sockaddr_storage& storage) {
    if (storage.ss_family == AF_INET) {
      const auto& four = reinterpret_cast<const sockaddr_in&>(storage);
      address = {0, 0, htonl(0xffff), four.sin_addr.s_addr};
      port = four.sin_port;
    } else {
      const auto& six = reinterpret_cast<const sockaddr_in6&>(storage);
      std::memcpy(address.data(), &six.sin6_addr, sizeof(address));
      port = six.sin6_port;
    }
  }

  // As /proc/net/tcp6 or /proc/net/tcp lists it.
  [[nodiscard]] std::string listed(bool as_ipv6) const {
    std::string text;
    for (size_t word = as_ipv6 ? 0 : 3; word < address.size(); ++word) text += fmt::format("{:08X}", address[word]);
    return fmt::format("{}:{:04X}", text, ntohs(port));
  }
  [[nodiscard]] bool is_ipv4() const { return address[0] == 0 && address[1] == 0 && address[2] == htonl(0xffff); }
};

// A socket that its process has closed has no inode, and is said to be root's.
struct SocketOwner {
  uid_t account = 0;
  uint64_t inode = 0;
};

std::optional<SocketOwner> ask_kernel(const TcpEnd& client, const TcpEnd& service) {
  struct {
    nlmsghdr head;
    inet_diag_req_v2 body;
  } request{};
  request.head = {.nlmsg_len = sizeof(request), .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST};
  request.body = {.sdiag_family = AF_INET6, .sdiag_protocol = IPPROTO_TCP, .idiag_states = ~0U};
  inet_diag_sockid& id = request.body.id;
  id = {.idiag_sport = client.port,
        .idiag_dport = service.port,
        .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
  std::memcpy(id.idiag_src, client.address.data(), sizeof(id.idiag_src));
  std::memcpy(id.idiag_dst, service.address.data(), sizeof(id.idiag_dst));
  struct {
    nlmsghdr head;
    inet_diag_msg body;
  } answer{};
  const wire::Socket kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (send(kernel.descriptor(), &request, sizeof(request), 0) < 0 ||
      recv(kernel.descriptor(), &answer, sizeof(answer), MSG_DONTWAIT) != sizeof(answer) ||
      answer.head.nlmsg_type != SOCK_DIAG_BY_FAMILY)
    return std::nullopt;
  // For want of that connection, the kernel answers with a listener on the client's port.
  if (answer.body.id.idiag_dport != service.port) return SocketOwner{};
  return SocketOwner{answer.body.idiag_uid, answer.body.idiag_inode};
}

// This is slower, but needs neither netlink nor the kernel's module for it.
std::optional<SocketOwner> read_socket_list(const TcpEnd& client, const TcpEnd& service) {
  for (const bool as_ipv6 : {false, true}) {
    if (!as_ipv6 && !client.is_ipv4()) continue;
    const std::string ends = fmt::format(": {} {} ", client.listed(as_ipv6), service.listed(as_ipv6));
    std::ifstream list(as_ipv6 ? "/proc/self/net/tcp6" : "/proc/self/net/tcp");
    for (std::string line; std::getline(list, line);) {
      const size_t at = line.find(ends);
      if (at == std::string::npos) continue;
      std::istringstream fields(line.substr(at + ends.size()));
      std::string state, queues, timer, retransmissions, timeout;
      SocketOwner owner;
      if (fields >> state >> queues >> timer >> retransmissions >> owner.account >> timeout >> owner.inode)
        return owner;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<uid_t> account_at_other_end(const wire::Socket& socket) {
  sockaddr_storage own{};
  sockaddr_storage other{};
  socklen_t own_size = sizeof(own);
  socklen_t other_size = sizeof(other);
  if (getsockname(socket.descriptor(), reinterpret_cast<sockaddr*>(&own), &own_size) != 0 ||
      getpeername(socket.descriptor(), reinterpret_cast<sockaddr*>(&other), &other_size) != 0)
    return std::nullopt;
  if (own.ss_family == AF_UNIX) {
    ucred credentials{};
    socklen_t size = sizeof(credentials);
    if (getsockopt(socket.descriptor(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return std::nullopt;
    return credentials.uid;
  }
  std::optional<SocketOwner> owner = ask_kernel(TcpEnd(other), TcpEnd(own));
  if (!owner) owner = read_socket_list(TcpEnd(other), TcpEnd(own));
  return owner && owner->inode != 0 ? std::optional(owner->account) : std::nullopt;
}

}  // namespace tenon::service
