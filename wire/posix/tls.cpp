#include "wire/tls.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <system_error>

#include "core/memory.h"

namespace tenon::wire {
namespace {

// How much passes between the socket and OpenSSL at a time.
constexpr size_t kPieceSize = 64 * kKilobyte;

// Empties the thread's error queue, which the host may use too.
std::string openssl_reason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "the other end closed the connection";
}

std::shared_ptr<SSL_CTX> make_context(const SSL_METHOD* method) {
  ERR_clear_error();
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(method), SSL_CTX_free);
  if (!context) throw Error(SqlState::kInternalError, "could not start OpenSSL: {}", openssl_reason());
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_NO_COMPRESSION);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

bool is_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 || inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

// The offer is a list of names, each after a byte with its length. The session's data is the one name that will do.
int select_protocol(SSL* session, const unsigned char** chosen, unsigned char* chosen_size, const unsigned char* offer,
                    unsigned offer_size, void* /*argument*/) {
  const std::string_view wanted = static_cast<const char*>(SSL_get_app_data(session));
  for (unsigned at = 0; at < offer_size && at + offer[at] < offer_size; at += offer[at] + 1) {
    if (std::string_view(reinterpret_cast<const char*>(offer + at + 1), offer[at]) != wanted) continue;
    *chosen = offer + at + 1;
    *chosen_size = offer[at];
    return SSL_TLSEXT_ERR_OK;
  }
  return SSL_TLSEXT_ERR_ALERT_FATAL;
}

class OpenSslStream final : public TlsStream {
 public:
  explicit OpenSslStream(SSL_CTX* context) : session_(SSL_new(context), SSL_free) {
    if (!session_) throw std::bad_alloc();
    SSL_set_bio(session(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    if (SSL_get_rbio(session()) == nullptr || SSL_get_wbio(session()) == nullptr) throw std::bad_alloc();
  }

  [[nodiscard]] SSL* session() const { return session_.get(); }

  void shake_hands(SocketStream& socket) {
    if (complete(socket, [&] { return SSL_do_handshake(session()); })) return;
    const long verdict = SSL_get_verify_result(session());
    if (SSL_get_verify_mode(session()) == SSL_VERIFY_NONE || verdict == X509_V_OK) {
      throw ConnectionLost(Error(SqlState::kUnableToConnect, "the TLS handshake failed: {}", failure_));
    }
    throw ConnectionLost(Error(SqlState::kUnableToConnect, "the service's certificate is not trusted: {}",
                               X509_verify_cert_error_string(verdict)));
  }

  size_t receive(SocketStream& socket, std::span<char> room) override {
    size_t count = 0;
    if (!complete(socket, [&] { return SSL_read_ex(session(), room.data(), room.size(), &count); })) {
      throw ConnectionLost::because(failure_);
    }
    return count;
  }

  void send(SocketStream& socket, std::string_view bytes) override {
    for (size_t count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
      const size_t size = std::min(bytes.size(), kPieceSize);
      if (!complete(socket, [&] { return SSL_write_ex(session(), bytes.data(), size, &count); })) {
        throw ConnectionLost::because(failure_);
      }
    }
  }

  void finish(SocketStream& socket) override {
    SSL_shutdown(session());
    ERR_clear_error();
    send_records(socket);
  }

  [[nodiscard]] bool has_agreed_protocol() const override {
    const unsigned char* name = nullptr;
    unsigned size = 0;
    SSL_get0_alpn_selected(session(), &name, &size);
    return size > 0;
  }

 private:
  // Repeats `step`, carrying records both ways, until it succeeds or fails for good.
  template <typename Step>
  bool complete(SocketStream& socket, Step step) {
    while (true) {
      ERR_clear_error();
      const int status = step();
      const bool failed = status != 1 && SSL_get_error(session(), status) != SSL_ERROR_WANT_READ;
      if (failed) failure_ = openssl_reason();
      send_records(socket);
      if (failed || status == 1) return !failed;
      const int count = static_cast<int>(socket.receive(records_));
      if (BIO_write(SSL_get_rbio(session()), records_.data(), count) != count) throw std::bad_alloc();
    }
  }

  void send_records(SocketStream& socket) {
    int count = 0;
    while ((count = BIO_read(SSL_get_wbio(session()), records_.data(), kPieceSize)) > 0) {
      socket.send({records_.data(), static_cast<size_t>(count)});
    }
  }

  std::unique_ptr<SSL, decltype(&SSL_free)> session_;
  std::string failure_;
  std::array<char, kPieceSize> records_{};
};

}  // namespace

TlsIdentity::TlsIdentity(const std::string& certificate_file, const std::string& key_file) {
  const std::shared_ptr<SSL_CTX> context = make_context(TLS_server_method());
  const auto require = [](int status, std::string_view what, const std::string& file) {
    if (status == 1) return;
    throw Error(SqlState::kInvalidParameterValue, "could not use the TLS {} \"{}\": {}", what, file, openssl_reason());
  };
  // OpenSSL would ask at the terminal for an encrypted key's passphrase.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });
  require(SSL_CTX_use_certificate_chain_file(context.get(), certificate_file.c_str()), "certificate", certificate_file);
  require(SSL_CTX_use_PrivateKey_file(context.get(), key_file.c_str(), SSL_FILETYPE_PEM), "key", key_file);
  require(SSL_CTX_check_private_key(context.get()), "key", key_file);
  SSL_CTX_set_alpn_select_cb(context.get(), select_protocol, nullptr);
  context_ = context;
}

std::unique_ptr<TlsStream> accept_tls(SocketStream& socket, const TlsIdentity& identity, const char* protocol) {
  auto stream = std::make_unique<OpenSslStream>(static_cast<SSL_CTX*>(identity.context_.get()));
  SSL_set_app_data(stream->session(), const_cast<char*>(protocol));
  SSL_set_accept_state(stream->session());
  stream->shake_hands(socket);
  return stream;
}

std::unique_ptr<TlsStream> connect_tls(SocketStream& socket, const TlsTrust& trust) {
  const std::shared_ptr<SSL_CTX> context = make_context(TLS_client_method());
  if (trust.check != TlsTrust::Check::kNothing) {
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
    const std::string& file = trust.authorities_file;
    if ((file.empty() ? SSL_CTX_set_default_verify_paths(context.get())
                      : SSL_CTX_load_verify_file(context.get(), file.c_str())) != 1) {
      throw Error(SqlState::kUnableToConnect, "could not read the authorities in \"{}\": {}", file, openssl_reason());
    }
  }
  auto stream = std::make_unique<OpenSslStream>(context.get());
  SSL* session = stream->session();
  // Server name indication is for names alone (RFC 6066).
  if (!is_address(trust.host)) SSL_set_tlsext_host_name(session, trust.host.c_str());
  if (trust.check == TlsTrust::Check::kAuthorityAndHost) {
    SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    // An empty name would turn the check off.
    TENON_CHECK(!trust.host.empty() && SSL_set1_host(session, trust.host.c_str()) == 1);
  }
  SSL_set_connect_state(session);
  stream->shake_hands(socket);
  return stream;
}

}  // namespace tenon::wire
