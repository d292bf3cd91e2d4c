namespace Crm;

sealed record Customer(int Id, string Country);

/// <summary>Each row that is parsed gets its own copy of one of a few texts.</summary>
sealed class DuplicateStrings : Sample
{
    const int RowsPerOperation = 40;

    readonly Customer[][] _pages = new Customer[500][];

    protected override void Operate(int id) =>
        _pages[id % _pages.Length] = [
            .. Enumerable
                .Range(0, RowsPerOperation)
                .Select(row => Parse($"{row};United Kingdom of Great Britain and Northern Ireland")),
        ];

    Customer Parse(string line)
    {
        var cells = line.Split(';');
        return new Customer(int.Parse(cells[0]), IsFixed ? string.Intern(cells[1]) : cells[1]);
    }
}
