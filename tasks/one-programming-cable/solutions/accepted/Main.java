import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Scanner;
import java.util.StringJoiner;

public class Main {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        int n = in.nextInt(), m = in.nextInt();
        int[] board = new int[n], blockers = new int[n];
        List<List<Integer>> later = new ArrayList<>();
        for (int u = 0; u < n; u++) {
            board[u] = in.nextInt();
            later.add(new ArrayList<>());
        }
        for (int i = 0; i < m; i++) {
            int u = in.nextInt() - 1, v = in.nextInt() - 1;
            later.get(u).add(v);
            blockers[v]++;
        }

        int fewest = Integer.MAX_VALUE;
        String answer = "-1";
        for (int start = 0; start < 2; start++) {
            int[] waiting = blockers.clone();
            List<PriorityQueue<Integer>> ready =
                    List.of(new PriorityQueue<>(), new PriorityQueue<>());
            for (int u = 0; u < n; u++) {
                if (waiting[u] == 0) ready.get(board[u]).add(u);
            }
            StringJoiner order = new StringJoiner(" ");
            int side = start, moves = 0, installed = 0;
            while (!ready.get(0).isEmpty() || !ready.get(1).isEmpty()) {
                if (ready.get(side).isEmpty()) {
                    side ^= 1;
                    if (installed > 0) moves++;
                }
                int u = ready.get(side).remove();
                order.add(Integer.toString(u + 1));
                installed++;
                for (int v : later.get(u)) {
                    if (--waiting[v] == 0) ready.get(board[v]).add(v);
                }
            }
            if (installed == n && moves < fewest) {
                fewest = moves;
                answer = moves + "\n" + order;
            }
        }
        System.out.println(answer);
    }
}
