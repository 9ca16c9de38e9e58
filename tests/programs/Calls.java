/** Compiled methods four deep. Usage: java -XX:-Inline Calls SECONDS */
public class Calls {
    static long sink;

    static long leaf() {
        long x = sink;
        for (int i = 0; i < 3000; i++)
            x = x * 6364136223846793005L + (x >> 7);
        return x;
    }

    static long inner() {
        return leaf() + 1;
    }

    static long middle() {
        return inner() + 1;
    }

    static long outer() {
        return middle() + 1;
    }

    public static void main(String[] arguments) {
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        while (System.nanoTime() < end)
            sink += outer();
    }
}
