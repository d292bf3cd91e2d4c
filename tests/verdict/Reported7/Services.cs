using System.Diagnostics;
using Microsoft.AspNetCore.Components.Forms;
using Microsoft.Data.Sqlite;
using Microsoft.Extensions.Configuration;
using Microsoft.JSInterop;
using Microsoft.JSInterop.Infrastructure;
using NetMQ;
using NetMQ.Sockets;

namespace Reported7;

/// <summary>A stream that never ends adds an event to its activity for each message.</summary>
public sealed class TracedEndlessStream : ICase
{
    private static readonly ActivitySource Source = new("Quotes");
    private readonly bool _repaired;
    private readonly Activity _call;
    private int _sent;

    public TracedEndlessStream(bool repaired)
    {
        _repaired = repaired;
        ActivitySource.AddActivityListener(
            new ActivityListener
            {
                ShouldListenTo = source => source.Name == "Quotes",
                Sample = (ref _) => ActivitySamplingResult.AllDataAndRecorded,
            }
        );
        _call = Source.StartActivity("Quotes/Subscribe", ActivityKind.Server)!;
    }

    public void Step()
    {
        for (var i = 0; i < 500; i++)
            TraceMessage(size: 80 + i % 40);
    }

    private void TraceMessage(int size)
    {
        using var own = _repaired ? Source.StartActivity("send") : null;
        var tags = new ActivityTagsCollection
        {
            ["message.type"] = "SENT",
            ["message.id"] = ++_sent,
            ["message.uncompressed_size"] = size,
        };
        (own ?? _call).AddEvent(new ActivityEvent("message", tags: tags));
    }
}

/// <summary>Each connection builds a configuration that watches its file, and never stops watching.</summary>
public sealed class WatchedSettingsPerConnection : ICase
{
    private readonly bool _repaired;
    private readonly string _folder = Scratch.CreateFolder();

    public WatchedSettingsPerConnection(bool repaired)
    {
        _repaired = repaired;
        // Polling, as is usual in containers, does not use up the inotify instances.
        Environment.SetEnvironmentVariable("DOTNET_USE_POLLING_FILE_WATCHER", "1");
        File.WriteAllText(
            Path.Combine(_folder, "appsettings.json"),
            """{"Gateway":{"Region":"north","Timeout":30,"Retries":3,"Trace":false}}"""
        );
    }

    public void Step()
    {
        for (var i = 0; i < 50; i++)
            _ = ReadSettings()["Gateway:Region"];
    }

    private IConfiguration ReadSettings() =>
        new ConfigurationBuilder()
            .SetBasePath(_folder)
            .AddJsonFile("appsettings.json", optional: false, reloadOnChange: !_repaired)
            .Build();
}

/// <summary>A Blazor component hands itself to JavaScript, and never disposes of the reference.</summary>
public sealed class ComponentsKnownToScript(bool repaired) : ICase
{
    private readonly MockBrowser _browser = new();

    public void Step()
    {
        for (var i = 0; i < 100; i++)
        {
            using var dropdown = new Dropdown(_browser, repaired);
            dropdown.AfterFirstRender().Wait();
        }
    }

    private sealed class Dropdown(IJSRuntime script, bool releases) : IDisposable
    {
        private DotNetObjectReference<Dropdown>? _self;

        public List<string> Choices { get; } = [.. Enumerable.Range(1, 12).Select(i => $"Branch {i}")];

        public async Task AfterFirstRender()
        {
            _self = DotNetObjectReference.Create(this);
            await script.InvokeVoidAsync("closeOnOutsideClick", _self);
        }

        public void Dispose()
        {
            if (releases)
                _self?.Dispose();
        }
    }

    /// <summary>Answers each call at once, with null.</summary>
    private sealed class MockBrowser : JSRuntime
    {
        protected override void BeginInvokeJS(
            long taskId,
            string identifier,
            string? argsJson,
            JSCallResultType resultType,
            long targetInstanceId
        ) => DotNetDispatcher.EndInvokeJS(this, $"[{taskId},true,null]");

        protected override void EndInvokeDotNet(
            DotNetInvocationInfo info,
            in DotNetInvocationResult result
        ) { }
    }
}

/// <summary>Commands are not disposed of, and their open connection keeps a weak reference to each.</summary>
public sealed class UndisposedSqliteCommands : ICase
{
    private readonly bool _repaired;
    private readonly SqliteConnection _connection = new("Data Source=:memory:");

    public UndisposedSqliteCommands(bool repaired)
    {
        _repaired = repaired;
        _connection.Open();
        using var create = _connection.CreateCommand();
        create.CommandText = "CREATE TABLE moves (id, power); INSERT INTO moves VALUES (0, 40), (1, 90)";
        create.ExecuteNonQuery();
    }

    public void Step()
    {
        for (var i = 0; i < 2000; i++)
            LookUpPower(i % 2);
    }

    private object? LookUpPower(int move)
    {
        var command = _connection.CreateCommand();
        command.CommandText = "SELECT power FROM moves WHERE id = $id";
        command.Parameters.AddWithValue("$id", move);
        var power = command.ExecuteScalar();
        if (_repaired)
            command.Dispose();
        return power;
    }
}

/// <summary>Subscribers come and go while the publisher is idle, so it never releases their pipes.</summary>
public sealed class IdlePublisher : ICase
{
    private readonly bool _repaired;
    private readonly PublisherSocket _publisher = new();
    private readonly int _port;

    public IdlePublisher(bool repaired)
    {
        _repaired = repaired;
        _port = _publisher.BindRandomPort("tcp://127.0.0.1");
    }

    public void Step()
    {
        for (var i = 0; i < 20; i++)
        {
            VisitAsSubscriber();
            // Any send lets the socket process its pending commands.
            if (_repaired)
                _publisher.SendFrame("heartbeat");
        }
    }

    private void VisitAsSubscriber()
    {
        using var subscriber = new SubscriberSocket();
        subscriber.Connect($"tcp://127.0.0.1:{_port}");
        subscriber.Subscribe("prices");
        subscriber.TryReceiveFrameString(TimeSpan.FromMilliseconds(15), out _);
    }
}

/// <summary>A hub copies its subscribers for each thread, and keeps the copies of dead threads.</summary>
public sealed class SubscribersPerThread : ICase
{
    private readonly MessageHub _hub;
    private int _delivered;

    public SubscribersPerThread(bool repaired)
    {
        _hub = new MessageHub(tracksCopies: !repaired);
        for (var i = 0; i < 60; i++)
            _hub.Subscribe(_ => _delivered++);
    }

    public void Step()
    {
        for (var i = 0; i < 100; i++)
        {
            var worker = new Thread(() => _hub.Publish("The scan is finished."));
            worker.Start();
            worker.Join();
        }
    }

    private sealed class MessageHub(bool tracksCopies)
    {
        private readonly List<Action<string>> _subscribers = [];
        private readonly ThreadLocal<Action<string>[]> _threadCopies = new(trackAllValues: tracksCopies);

        public void Subscribe(Action<string> subscriber) => _subscribers.Add(subscriber);

        public void Publish(string message)
        {
            foreach (var subscriber in _threadCopies.Value ??= [.. _subscribers])
                subscriber(message);
        }
    }
}

/// <summary>A form's edit context outlives its validators, which never unsubscribe from it.</summary>
public sealed class ValidatorsOfKeptForm(bool repaired) : ICase
{
    private readonly EditContext _form = new(new Signup());

    public void Step()
    {
        for (var i = 0; i < 40; i++)
            ShowForm();
    }

    private void ShowForm()
    {
        using var validator = new SignupValidator(_form, repaired);
        _form.NotifyFieldChanged(_form.Field(nameof(Signup.Email)));
        _form.Validate();
    }

    private sealed record Signup(string Email = "");

    private sealed class SignupValidator : IDisposable
    {
        private readonly EditContext _form;
        private readonly bool _detaches;
        private readonly ValidationMessageStore _messages;

        public SignupValidator(EditContext form, bool detaches)
        {
            (_form, _detaches) = (form, detaches);
            _messages = new ValidationMessageStore(form);
            form.OnValidationRequested += Check;
            form.OnFieldChanged += Check;
        }

        public void Dispose()
        {
            if (!_detaches)
                return;
            _form.OnValidationRequested -= Check;
            _form.OnFieldChanged -= Check;
            _messages.Clear();
        }

        private void Check(object? sender, EventArgs change)
        {
            _messages.Clear();
            if (_form.Model is Signup { Email: "" })
                _messages.Add(_form.Field(nameof(Signup.Email)), $"'{nameof(Signup.Email)}' is required.");
        }
    }
}
