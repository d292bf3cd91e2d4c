namespace Heap;

/// <summary>A heap like a service's, with about two references and 55 bytes per object.</summary>
internal sealed class Shop
{
    private const int OrdersPerCustomer = 3;
    private const int CategoriesPerCustomer = 2;

    // A customer, its name, its list and the list's array; orders with their notes; categories.
    private const int ObjectsPerCustomer = 4 + (2 * OrdersPerCustomer) + CategoriesPerCustomer;

    private readonly Dictionary<string, Customer> _byName = [];
    private readonly Dictionary<int, Customer> _byId = [];
    private Category? _catalog;

    public static Built Build(int objects)
    {
        var shop = new Shop();
        var customers = new Customer[Math.Max(objects / ObjectsPerCustomer, 1)];
        var categories = new Category[customers.Length * CategoriesPerCustomer];
        for (int id = 0; id < customers.Length; id++)
        {
            customers[id] = shop.AddCustomer(id);
            for (int index = id * CategoriesPerCustomer; index < (id + 1) * CategoriesPerCustomer; index++)
                categories[index] = new Category();
        }
        shop._catalog = categories[0];
        CrossLink(customers, categories);
        return new Built(shop, categories[^1]);
    }

    private Customer AddCustomer(int id)
    {
        var customer = new Customer($"customer-{id}@example.com");
        for (int order = 0; order < OrdersPerCustomer; order++)
            customer.Orders.Add(new Order(customer, $"order {order} of customer {id}"));
        _byName.Add(customer.Name, customer);
        _byId.Add(id, customer);
        return customer;
    }

    // Comes last and allocates nothing, since each collection would have to scan these links' cards.
    private static void CrossLink(Customer[] customers, Category[] categories)
    {
        var random = new Random(1);
        foreach (Customer customer in customers)
        {
            customer.ReferredBy = random.Pick(customers);
            foreach (Order order in customer.Orders)
                order.Category = random.Pick(categories);
        }
        for (int index = 0; index < categories.Length; index++)
        {
            Category category = categories[index];
            category.Parent = index > 0 ? categories[(index - 1) / 2] : null;
            category.Left = categories.ElementAtOrDefault((2 * index) + 1);
            category.Right = categories.ElementAtOrDefault((2 * index) + 2);
            category.Featured = random.Pick(customers).Orders[random.Next(OrdersPerCustomer)];
        }
    }
}

internal sealed class Customer(string name)
{
    public string Name { get; } = name;
    public List<Order> Orders { get; } = [];
    public Customer? ReferredBy { get; set; }
}

internal sealed class Order(Customer customer, string note)
{
    public Customer Customer { get; } = customer;
    public string Note { get; } = note;
    public Category? Category { get; set; }
    public decimal Total { get; set; }
}

internal sealed class Category
{
    public Category? Parent { get; set; }
    public Category? Left { get; set; }
    public Category? Right { get; set; }
    public Order? Featured { get; set; }
}
