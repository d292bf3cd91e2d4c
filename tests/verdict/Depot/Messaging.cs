using System.Threading.Channels;
using MassTransit;
using Quartz;

namespace Depot;

public sealed record ParcelBooked(long Id, string Recipient);

public sealed record ParcelDispatched(long Id);

public sealed class ParcelBookedConsumer(
    Settings settings,
    LabelPrinter printer,
    ISchedulerFactory schedulers
) : IConsumer<ParcelBooked>
{
    public async Task Consume(ConsumeContext<ParcelBooked> context)
    {
        printer.QueueLabel(context.Message.Id);
        if (context.Message.Id % 2 == 0)
            await ScheduleReminderAsync(context.Message);
    }

    private async Task ScheduleReminderAsync(ParcelBooked parcel)
    {
        var job = JobBuilder
            .Create<ReminderJob>()
            .WithIdentity($"reminder-{parcel.Id}")
            .UsingJobData("recipient", parcel.Recipient)
            // Bug "reminders": a durable job stays in the store after its only trigger has fired.
            .StoreDurably(settings.Bug == Bug.Reminders)
            .Build();
        var trigger = TriggerBuilder.Create().StartAt(DateTimeOffset.UtcNow.AddSeconds(5)).Build();
        await (await schedulers.GetScheduler()).ScheduleJob(job, trigger);
    }
}

public sealed record ShippingLabel(long Parcel, byte[] Bitmap);

/// <summary>Prints in the background, a little faster than the heaviest load books.</summary>
public sealed class LabelPrinter(Settings settings, ILogger<LabelPrinter> log) : BackgroundService
{
    private readonly Channel<ShippingLabel> _labels = Channel.CreateUnbounded<ShippingLabel>();

    public void QueueLabel(long parcel) =>
        _labels.Writer.TryWrite(new ShippingLabel(parcel, new byte[24_000]));

    protected override async Task ExecuteAsync(CancellationToken stop)
    {
        while (!stop.IsCancellationRequested)
        {
            try
            {
                await PrintAsync(await _labels.Reader.ReadAsync(stop), stop);
            }
            catch (IOException jam)
            {
                log.LogWarning(jam, "A label was not printed");

                // Bug "worker": the first failure ends the only reader of the queue.
                if (settings.Bug == Bug.Worker)
                    return;
            }
        }
    }

    private static async Task PrintAsync(ShippingLabel label, CancellationToken stop)
    {
        await Task.Delay(25, stop);
        if (label.Parcel % 40 == 0)
            throw new IOException("Paper jam");
    }
}

public sealed class Dispatcher(Settings settings, IBus bus)
{
    public async Task<IResult> DispatchAsync(long id)
    {
        var receipt = new DispatchReceipt(id);
        var connection = bus.ConnectPublishObserver(receipt);
        try
        {
            await bus.Publish(new ParcelDispatched(id));
            return Results.Ok(receipt.MessageIds);
        }
        finally
        {
            // Bug "observers": the observer of one request stays connected to the bus.
            if (settings.Bug != Bug.Observers)
                connection.Disconnect();
        }
    }
}

/// <summary>Notes the ids of the messages that dispatched one parcel.</summary>
public sealed class DispatchReceipt(long parcel) : IPublishObserver
{
    private readonly System.Collections.Concurrent.ConcurrentQueue<Guid?> _messageIds = new();

    public Guid?[] MessageIds => [.. _messageIds];

    public Task PrePublish<T>(PublishContext<T> context)
        where T : class => Task.CompletedTask;

    public Task PostPublish<T>(PublishContext<T> context)
        where T : class
    {
        if (context.Message is ParcelDispatched dispatched && dispatched.Id == parcel)
            _messageIds.Enqueue(context.MessageId);
        return Task.CompletedTask;
    }

    public Task PublishFault<T>(PublishContext<T> context, Exception exception)
        where T : class => Task.CompletedTask;
}
