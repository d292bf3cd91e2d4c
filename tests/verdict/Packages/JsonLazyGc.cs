using Newtonsoft.Json;

namespace Packages;

/// <summary>No leak: responses are garbage that no collection has come for yet.</summary>
static class JsonLazyGc
{
    public const int PerStep = 50;
    public const bool LeavesGarbage = true;

    static readonly List<Reading> Rows = Enumerable
        .Range(0, 500)
        .Select(id => new Reading { Id = id, Note = "row " + id })
        .ToList();

    public static void Operate(int id) => JsonConvert.SerializeObject(Rows);
}
