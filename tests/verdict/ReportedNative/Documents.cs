using System.Text;
using Docnet.Core;
using Docnet.Core.Models;
using Docnet.Core.Readers;

namespace ReportedNative;

/// <summary>A viewer replaces its PDFium document without disposing the one before.</summary>
public sealed class ReplacedPdfDocuments(bool repaired) : ICase
{
    private IDocReader? _document;
    private int _number;

    public string Text { get; private set; } = "";

    public void Step()
    {
        for (var i = 0; i < 100; i++)
            OpenDocument(WriteStatement(_number++));
    }

    private void OpenDocument(byte[] file)
    {
        if (repaired)
            _document?.Dispose();
        _document = DocLib.Instance.GetDocReader(file, new PageDimensions(1.0));
        using var page = _document.GetPageReader(0);
        Text = page.GetText();
    }

    private static byte[] WriteStatement(int number)
    {
        var pages = Enumerable.Range(0, 20).ToList();
        var lines = string.Concat(
            Enumerable.Range(0, 50).Select(line => $"(Statement {number}, item {line}: 12.50 EUR) '\n")
        );
        var content = $"BT /F1 10 Tf 14 TL 50 800 Td\n{lines}ET";
        List<string> objects =
        [
            "<</Type/Catalog/Pages 2 0 R>>",
            $"<</Type/Pages/Count {pages.Count}/Kids[{string.Join(' ', pages.Select(page => $"{4 + 2 * page} 0 R"))}]>>",
            "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        ];
        foreach (var page in pages)
        {
            objects.Add(
                $"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F1 3 0 R>>>>/Contents {5 + 2 * page} 0 R>>"
            );
            objects.Add($"<</Length {content.Length}>>\nstream\n{content}\nendstream");
        }

        var body = new StringBuilder("%PDF-1.4\n");
        var index = new StringBuilder($"xref\n0 {objects.Count + 1}\n0000000000 65535 f \n");
        foreach (var (i, text) in objects.Index())
        {
            index.Append($"{body.Length:D10} 00000 n \n");
            body.Append($"{i + 1} 0 obj\n{text}\nendobj\n");
        }

        return Encoding.ASCII.GetBytes(
            $"{body}{index}trailer\n<</Size {objects.Count + 1}/Root 1 0 R>>\nstartxref\n{body.Length}\n%%EOF"
        );
    }
}
