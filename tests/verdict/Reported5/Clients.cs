using System.Net;
using System.Net.Sockets;
using System.Text;
using Microsoft.Identity.Client;
using StackExchange.Redis;

namespace Reported5;

/// <summary>One application serves ever new tenants, and its token cache never evicts. The issuer is a mock.</summary>
public sealed class TokensPerTenant(bool repaired) : ICase
{
    private static readonly MockIssuer Issuer = new();
    private readonly IConfidentialClientApplication? _shared = repaired ? null : BuildApplication();

    public void Step()
    {
        for (var i = 0; i < 100; i++)
            AcquireToken(Guid.NewGuid().ToString()).Wait();
    }

    private Task<AuthenticationResult> AcquireToken(string tenant) =>
        (_shared ?? BuildApplication())
            .AcquireTokenForClient(["api://ledger/.default"])
            .WithTenantId(tenant)
            .ExecuteAsync();

    private static IConfidentialClientApplication BuildApplication() =>
        ConfidentialClientApplicationBuilder
            .Create("ledger-sync")
            .WithClientSecret("unused")
            .WithAuthority("https://issuer.invalid/home", validateAuthority: false)
            .WithInstanceDiscovery(false)
            .WithHttpClientFactory(Issuer)
            .Build();

    private sealed class MockIssuer : HttpMessageHandler, IMsalHttpClientFactory
    {
        public HttpClient GetHttpClient() => new(this, disposeHandler: false);

        protected override Task<HttpResponseMessage> SendAsync(
            HttpRequestMessage request,
            CancellationToken token
        )
        {
            var body =
                $$"""{"token_type":"Bearer","expires_in":3600,"access_token":"{{new string('t', 1200)}}"}""";
            return Task.FromResult(new HttpResponseMessage { Content = new StringContent(body) });
        }
    }
}

/// <summary>Each request connects a multiplexer of its own, which its open socket keeps alive.</summary>
public sealed class MultiplexerPerRequest(bool repaired) : ICase
{
    private readonly MockRedis _server = new();
    private ConnectionMultiplexer? _shared;

    public void Step()
    {
        for (var i = 0; i < 5; i++)
            (repaired ? _shared ??= ConnectToCache() : ConnectToCache())
                .GetDatabase()
                .StringGet($"basket:{i}");
    }

    private ConnectionMultiplexer ConnectToCache() =>
        ConnectionMultiplexer.Connect(
            new ConfigurationOptions
            {
                EndPoints = { _server.Address },
                CommandMap = CommandMap.Create(["PING", "GET"]),
                TieBreaker = "",
            }
        );

    /// <summary>Answers PING, and has no keys. It keeps only a socket for each connection.</summary>
    private sealed class MockRedis
    {
        private readonly Socket _listener = new(
            AddressFamily.InterNetwork,
            SocketType.Stream,
            ProtocolType.Tcp
        );

        public MockRedis()
        {
            _listener.Bind(new IPEndPoint(IPAddress.Loopback, 0));
            _listener.Listen();
            new Thread(Serve) { IsBackground = true }.Start();
        }

        public EndPoint Address => _listener.LocalEndPoint!;

        private void Serve()
        {
            List<Socket> sockets = [_listener];
            var buffer = new byte[4096];
            while (true)
            {
                var ready = sockets.ToList();
                Socket.Select(ready, null, null, -1);
                foreach (var socket in ready)
                {
                    if (socket == _listener)
                        sockets.Add(_listener.Accept());
                    else if (socket.Receive(buffer, SocketFlags.None, out _) is > 0 and var length)
                        Answer(socket, Encoding.ASCII.GetString(buffer, 0, length));
                    else
                    {
                        sockets.Remove(socket);
                        socket.Dispose();
                    }
                }
            }
        }

        private static void Answer(Socket client, string commands)
        {
            foreach (var line in commands.Split("\r\n").Where(line => line is "PING" or "GET"))
                client.Send(line == "PING" ? "+PONG\r\n"u8 : "$-1\r\n"u8);
        }
    }
}
