using System.Collections.ObjectModel;
using System.Reactive.Subjects;
using System.Transactions;
using AngleSharp.Html.Parser;
using DynamicData;
using PdfSharp.Pdf;
using PdfSharp.Pdf.IO;
using Quartz;
using Quartz.Impl;

namespace Reported5;

/// <summary>Scopes that flow across awaits leave dependent handles, which full collections remove.</summary>
public sealed class AsyncTransactionScopes : ICase
{
    public void Step()
    {
        for (var i = 0; i < 5000; i++)
        {
            using var scope = new TransactionScope(TransactionScopeAsyncFlowOption.Enabled);
            scope.Complete();
        }
    }
}

/// <summary>A document that was opened for import is garbage once it is disposed.</summary>
public sealed class ImportedPdfDocuments : ICase
{
    private readonly byte[] _file = CreateFile();

    public void Step()
    {
        for (var i = 0; i < 20; i++)
        {
            using var document = PdfReader.Open(new MemoryStream(_file), PdfDocumentOpenMode.Import);
            _ = document.PageCount;
        }
    }

    private static byte[] CreateFile()
    {
        using var document = new PdfDocument();
        for (var i = 0; i < 40; i++)
            document.AddPage();
        using var file = new MemoryStream();
        document.Save(file);
        return file.ToArray();
    }
}

/// <summary>The parser's pool of string builders was suspected, but it has a limit.</summary>
public sealed class ParsedHtmlPages : ICase
{
    private readonly Random _random = new(5);

    public void Step()
    {
        for (var i = 0; i < 40; i++)
        {
            var items = Enumerable
                .Range(0, _random.Next(20, 400))
                .Select(n => $"<li><a href='/p/{n}'>Item {n}</a>");
            using var page = new HtmlParser().ParseDocument($"<ul>{string.Concat(items)}</ul>");
            _ = page.QuerySelectorAll("li > a").Length;
        }
    }
}

/// <summary>A bound list keeps the last ten lines of an endless feed.</summary>
public sealed class SizeLimitedFeed : ICase
{
    private readonly Subject<string> _feed = new();
    private readonly ReadOnlyObservableCollection<string> _visible;
    private int _sequence;

    public SizeLimitedFeed() => _feed.ToObservableChangeSet(limitSizeTo: 10).Bind(out _visible).Subscribe();

    public void Step()
    {
        for (var i = 0; i < 1000; i++)
            _feed.OnNext($"Line {_sequence++}, after {_visible.Count} visible");
    }
}

/// <summary>The scheduler deletes each one-off job when it has run.</summary>
public sealed class CompletedQuartzJobs : ICase
{
    private readonly IScheduler _scheduler = new StdSchedulerFactory().GetScheduler().Result;

    public CompletedQuartzJobs() => _scheduler.Start().Wait();

    public void Step()
    {
        for (var i = 0; i < 500; i++)
        {
            var job = JobBuilder.Create<Reminder>().UsingJobData("invoice", i).Build();
            _scheduler.ScheduleJob(job, TriggerBuilder.Create().StartNow().Build()).Wait();
        }

        while (_scheduler.GetJobKeys(Quartz.Impl.Matchers.GroupMatcher<JobKey>.AnyGroup()).Result.Count > 0)
            Thread.Sleep(10);
    }

    public sealed class Reminder : IJob
    {
        public Task Execute(IJobExecutionContext context) => Task.CompletedTask;
    }
}
