// The client's end of TLS 1.2, by Schannel. The certificate is checked after the handshake and before any data.
#include "wire/tls.h"

#include "core/memory.h"
#include "wire/windows/certificate.h"

#define SECURITY_WIN32
// clang-format off
#include <security.h>
#include <schannel.h>
// clang-format on

#include <array>

namespace tenon::wire {
namespace {

class SchannelStream final : public TlsStream {
 public:
  SchannelStream() {
    SCHANNEL_CRED wanted{
        .dwVersion = SCHANNEL_CRED_VERSION,
        .grbitEnabledProtocols = SP_PROT_TLS1_2_CLIENT,
        .dwFlags = SCH_CRED_MANUAL_CRED_VALIDATION | SCH_CRED_NO_DEFAULT_CREDS | SCH_USE_STRONG_CRYPTO};
    SecInvalidateHandle(&context_);
    require(AcquireCredentialsHandleW(nullptr, const_cast<wchar_t*>(UNISP_NAME_W), SECPKG_CRED_OUTBOUND, nullptr,
                                      &wanted, nullptr, nullptr, &credentials_, nullptr));
  }
  ~SchannelStream() override {
    if (SecIsValidHandle(&context_)) DeleteSecurityContext(&context_);
    FreeCredentialsHandle(&credentials_);
  }
  SchannelStream(const SchannelStream&) = delete;
  SchannelStream& operator=(const SchannelStream&) = delete;

  void shake_hands(SocketStream& socket, const TlsTrust& trust) {
    std::wstring host = widen(trust.host);
    for (SECURITY_STATUS status; (status = step(socket, host)) != SEC_E_OK;) {
      if (status != SEC_I_CONTINUE_NEEDED && status != SEC_E_INCOMPLETE_MESSAGE) require(status);
      if (records_.empty() || status == SEC_E_INCOMPLETE_MESSAGE) receive_records(socket);
    }
    require(QueryContextAttributesW(&context_, SECPKG_ATTR_STREAM_SIZES, &sizes_));
    if (trust.check == TlsTrust::Check::kNothing) return;
    PCCERT_CONTEXT certificate = nullptr;
    require(QueryContextAttributesW(&context_, SECPKG_ATTR_REMOTE_CERT_CONTEXT, &certificate));
    const std::shared_ptr<const CERT_CONTEXT> owner(certificate, CertFreeCertificateContext);
    check_certificate(*certificate, trust);
  }

  size_t receive(SocketStream& socket, std::span<char> room) override {
    while (plain_.empty()) {
      if (records_.empty() || !decrypt()) receive_records(socket);
    }
    const size_t count = plain_.copy(room.data(), room.size());
    plain_.erase(0, count);
    return count;
  }

  void send(SocketStream& socket, std::string_view bytes) override {
    std::string record;
    while (!bytes.empty()) {
      const auto size = static_cast<ULONG>(std::min<size_t>(bytes.size(), sizes_.cbMaximumMessage));
      record.assign(sizes_.cbHeader, '\0').append(bytes.substr(0, size)).append(sizes_.cbTrailer, '\0');
      char* data = record.data() + sizes_.cbHeader;
      std::array<SecBuffer, 4> parts{{{sizes_.cbHeader, SECBUFFER_STREAM_HEADER, record.data()},
                                      {size, SECBUFFER_DATA, data},
                                      {sizes_.cbTrailer, SECBUFFER_STREAM_TRAILER, data + size}}};
      SecBufferDesc message{SECBUFFER_VERSION, parts.size(), parts.data()};
      if (const SECURITY_STATUS status = EncryptMessage(&context_, 0, &message, 0); status != SEC_E_OK) {
        throw ConnectionLost::because(windows_reason(status));
      }
      socket.send({record.data(), size_t{parts[0].cbBuffer} + parts[1].cbBuffer + parts[2].cbBuffer});
      bytes.remove_prefix(size);
    }
  }

 private:
  static void require(SECURITY_STATUS status) {
    if (status == SEC_E_OK) return;
    throw ConnectionLost(Error(SqlState::kUnableToConnect, "the TLS handshake failed: {}", windows_reason(status)));
  }

  // Gives Schannel what has come, and sends its answer.
  SECURITY_STATUS step(SocketStream& socket, std::wstring& host) {
    // With supplied credentials only, a request for a client certificate is answered with none.
    constexpr ULONG kWanted = ISC_REQ_STREAM | ISC_REQ_CONFIDENTIALITY | ISC_REQ_REPLAY_DETECT |
                              ISC_REQ_SEQUENCE_DETECT | ISC_REQ_ALLOCATE_MEMORY | ISC_REQ_USE_SUPPLIED_CREDS;
    std::array<SecBuffer, 2> given{{{static_cast<ULONG>(records_.size()), SECBUFFER_TOKEN, records_.data()}}};
    SecBuffer answer{0, SECBUFFER_TOKEN, nullptr};
    SecBufferDesc input{SECBUFFER_VERSION, given.size(), given.data()};
    SecBufferDesc output{SECBUFFER_VERSION, 1, &answer};
    const bool begun = SecIsValidHandle(&context_);
    ULONG granted = 0;
    const SECURITY_STATUS status =
        InitializeSecurityContextW(&credentials_, begun ? &context_ : nullptr, host.data(), kWanted, 0, 0,
                                   begun ? &input : nullptr, 0, &context_, &output, &granted, nullptr);
    const std::unique_ptr<void, decltype(&FreeContextBuffer)> owner(answer.pvBuffer, FreeContextBuffer);
    if (status != SEC_E_OK && status != SEC_I_CONTINUE_NEEDED) return status;
    keep_unused(given);
    socket.send({static_cast<const char*>(answer.pvBuffer), answer.cbBuffer});
    return status;
  }

  // False if the first record is not yet whole.
  bool decrypt() {
    std::array<SecBuffer, 4> parts{{{static_cast<ULONG>(records_.size()), SECBUFFER_DATA, records_.data()}}};
    SecBufferDesc message{SECBUFFER_VERSION, parts.size(), parts.data()};
    const SECURITY_STATUS status = DecryptMessage(&context_, &message, 0, nullptr);
    if (status == SEC_E_INCOMPLETE_MESSAGE) return false;
    if (status != SEC_E_OK) {
      throw ConnectionLost::because(status == SEC_I_CONTEXT_EXPIRED ? "the other end closed it"
                                                                    : windows_reason(status));
    }
    for (const SecBuffer& part : parts) {
      if (part.BufferType == SECBUFFER_DATA) plain_.append(static_cast<const char*>(part.pvBuffer), part.cbBuffer);
    }
    keep_unused(parts);
    return true;
  }

  void keep_unused(std::span<const SecBuffer> parts) {
    size_t unused = 0;
    for (const SecBuffer& part : parts) unused += part.BufferType == SECBUFFER_EXTRA ? part.cbBuffer : 0;
    records_.erase(0, records_.size() - unused);
  }

  void receive_records(SocketStream& socket) { records_.append(piece_.data(), socket.receive(piece_)); }

  CredHandle credentials_{};
  CtxtHandle context_{};
  SecPkgContext_StreamSizes sizes_{};
  std::string records_;  // received, and not yet used
  std::string plain_;    // decrypted, and not yet taken
  std::array<char, 32 * kKilobyte> piece_{};
};

}  // namespace

std::unique_ptr<TlsStream> accept_tls(SocketStream& /*socket*/, const TlsIdentity& /*identity*/,
                                      const char* /*protocol*/) {
  throw not_supported("a service's end of TLS on Windows");
}

std::unique_ptr<TlsStream> connect_tls(SocketStream& socket, const TlsTrust& trust) {
  auto stream = std::make_unique<SchannelStream>();
  stream->shake_hands(socket, trust);
  return stream;
}

}  // namespace tenon::wire
