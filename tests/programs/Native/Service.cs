using System.IO.Compression;
using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;

namespace Native;

/// <summary>Requests that do little but call native libraries, which allocate for each.</summary>
static class Service
{
    static readonly byte[] Certificate = new CertificateRequest(
        "CN=client",
        ECDsa.Create(),
        HashAlgorithmName.SHA256
    )
        .CreateSelfSigned(DateTimeOffset.UnixEpoch, DateTimeOffset.UnixEpoch.AddYears(1))
        .RawData;

    public static void Serve(int requests)
    {
        for (int request = 0; request < requests; request++)
        {
            using var client = X509CertificateLoader.LoadCertificate(Certificate);
            for (int field = 0; field < 200; field++)
                Marshal.FreeHGlobal(Marshal.StringToHGlobalAnsi(client.Subject));
            using var response = new GZipStream(Stream.Null, CompressionLevel.Fastest);
            response.Write(HMACSHA256.HashData(Certificate, Certificate));
        }
    }
}
