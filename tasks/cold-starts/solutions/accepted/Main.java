import java.util.Arrays;
import java.util.Scanner;

public class Main {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        int n = in.nextInt();
        long boot = in.nextLong(), idle = in.nextLong();
        long[] arrivals = new long[n];
        for (int i = 0; i < n; i++) arrivals[i] = in.nextLong();
        Arrays.sort(arrivals);

        long boots = 0, waited = 0, answered = 0;
        for (long arrival : arrivals) {
            if (boots == 0 || arrival > answered + idle) {
                boots++;
                answered = arrival + boot;
            }
            answered = Math.max(answered, arrival);
            waited += answered - arrival;
        }
        System.out.println(boots + " " + waited);
    }
}
