using Flee.PublicTypes;
using Google.Protobuf;
using Google.Protobuf.WellKnownTypes;
using HtmlAgilityPack;
using Mono.Cecil;
using NPOI.SS.Util;
using NPOI.XSSF.UserModel;

namespace Reported10;

/// <summary>A workbook with merged cells is garbage once it is closed.</summary>
public sealed class ClosedWorkbooks : ICase
{
    public void Step()
    {
        for (var i = 0; i < 3; i++)
        {
            using var workbook = new XSSFWorkbook();
            var sheet = workbook.CreateSheet("Sales");
            for (var row = 0; row < 100; row++)
            {
                sheet.CreateRow(row).CreateCell(0).SetCellValue($"Order {Guid.NewGuid()}");
                sheet.AddMergedRegion(new CellRangeAddress(row, row, 0, 3));
            }

            workbook.Write(new MemoryStream());
        }
    }
}

/// <summary>The nodes of a loaded page are many, but nothing keeps them. The page is made here.</summary>
public sealed class ScrapedCatalogPages : ICase
{
    private readonly Random _random = new(10);

    public void Step()
    {
        for (var i = 0; i < 10; i++)
        {
            var brands = Enumerable
                .Range(0, _random.Next(200, 2000))
                .Select(n => $"<div id='b{_random.Next()}'><a href='/brands/{n}'>Brand {n}</a></div>");
            var page = new HtmlDocument();
            page.LoadHtml($"<html><body>{string.Concat(brands)}</body></html>");
            _ = page.DocumentNode.SelectNodes("//a").Count;
        }
    }
}

/// <summary>Assemblies that are read in parallel take much memory, but only while they are in use.</summary>
public sealed class InspectedAssemblies : ICase
{
    public void Step() => Parallel.For(0, 4, _ => CountMethods(typeof(Enumerable).Assembly.Location));

    private static int CountMethods(string path)
    {
        using var assembly = AssemblyDefinition.ReadAssembly(path, new ReaderParameters { InMemory = true });
        return assembly.MainModule.GetTypes().Sum(type => type.Methods.Count);
    }
}

/// <summary>Each context builds a parser of its own, which is garbage after the evaluation.</summary>
public sealed class RateFormulaContexts : ICase
{
    public void Step()
    {
        for (var i = 0; i < 10; i++)
        {
            var context = new ExpressionContext();
            context.Variables["weight"] = (decimal)i;
            context.Variables["rate"] = 2.5m;
            context.CompileDynamic("4 + weight * rate").Evaluate();
        }
    }
}

/// <summary>ToByteString allocates for each row, and all of that is garbage afterwards.</summary>
public sealed class SerializedProtoRows : ICase
{
    public void Step()
    {
        for (var i = 0; i < 5000; i++)
        {
            var row = new Struct { Fields = { ["id"] = Value.ForNumber(i), ["new"] = Value.ForBool(true) } };
            _ = new BytesValue { Value = row.ToByteString() }.CalculateSize();
        }
    }
}
