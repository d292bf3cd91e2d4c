namespace Shop;

public class OrderDto
{
    public int Id { get; set; }
    public string Customer { get; set; } = "";
    public int Total { get; set; }
}
