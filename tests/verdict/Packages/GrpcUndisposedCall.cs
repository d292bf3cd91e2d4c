using System.Net;
using Grpc.Core;
using Grpc.Net.Client;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Server.Kestrel.Core;

namespace Packages;

/// <summary>A streaming call that is neither read to its end nor disposed stays in its channel.</summary>
static class GrpcUndisposedCall
{
    public const int PerStep = 50;

    static readonly Marshaller<byte[]> Raw = Marshallers.Create(bytes => bytes, bytes => bytes);
    static readonly Method<byte[], byte[]> Watch = new(MethodType.ServerStreaming, "Feed", "Watch", Raw, Raw);
    static readonly WebApplication Server = Serve();
    static readonly GrpcChannel Channel = GrpcChannel.ForAddress(
        Server.Urls.First(),
        new() { HttpHandler = new SocketsHttpHandler { UseProxy = false } }
    );

    public static void Operate(int id)
    {
        var call = Channel.CreateCallInvoker().AsyncServerStreamingCall(Watch, null, default, [1]);
        call.ResponseStream.MoveNext().Wait();
        if (Program.IsFixed)
            call.Dispose();
    }

    static WebApplication Serve()
    {
        var builder = WebApplication.CreateEmptyBuilder(new());
        builder
            .WebHost.UseKestrelCore()
            .ConfigureKestrel(kestrel =>
                kestrel.Listen(IPAddress.Loopback, 0, listener => listener.Protocols = HttpProtocols.Http2)
            );
        var app = builder.Build();
        app.Run(AnswerWithTwoMessages);
        app.StartAsync().Wait();
        return app;
    }

    static async Task AnswerWithTwoMessages(HttpContext http)
    {
        await http.Request.Body.CopyToAsync(Stream.Null);
        http.Response.ContentType = "application/grpc";
        await http.Response.Body.WriteAsync(new byte[] { 0, 0, 0, 0, 1, 7, 0, 0, 0, 0, 1, 8 });
        http.Response.AppendTrailer("grpc-status", "0");
    }
}
