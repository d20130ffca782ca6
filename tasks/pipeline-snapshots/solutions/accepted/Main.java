import java.util.Arrays;
import java.util.Locale;
import java.util.Scanner;

public class Main {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        int n = in.nextInt(), k = in.nextInt();
        int[] seconds = new int[n], percent = new int[n], save = new int[n];
        for (int i = 0; i < n; i++) {
            seconds[i] = in.nextInt();
            percent[i] = in.nextInt();
            save[i] = in.nextInt();
        }
        save[n - 1] = 0; // The last stretch ends without a snapshot.

        // best[i]: the least expected time to run and save i steps.
        double[] best = new double[n + 1];
        Arrays.fill(best, 1, n + 1, Double.POSITIVE_INFINITY);
        for (int round = 0; round <= k; round++) {
            double[] before = best.clone();
            for (int first = 0; first < n; first++) {
                double stretch = 0;
                for (int last = first; last < n; last++) {
                    stretch = (stretch + seconds[last]) / (1 - percent[last] / 100.0);
                    best[last + 1] = Math.min(best[last + 1], before[first] + stretch + save[last]);
                }
            }
        }
        System.out.printf(Locale.ROOT, "%.7f%n", best[n]);
    }
}
