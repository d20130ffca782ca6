#include <algorithm>
#include <iomanip>
#include <iostream>
#include <limits>
#include <vector>

int main() {
    int n, k;
    std::cin >> n >> k;
    std::vector<int> seconds(n), percent(n), save(n);
    for (int i = 0; i < n; ++i) std::cin >> seconds[i] >> percent[i] >> save[i];
    save[n - 1] = 0;  // The last stretch ends without a snapshot.

    // best[i]: the least expected time to run and save i steps, in the stretches allowed so far.
    std::vector<double> best(n + 1, std::numeric_limits<double>::infinity());
    best[0] = 0;
    for (int round = 0; round <= k; ++round) {
        for (int first = n - 1; first >= 0; --first) {  // Downwards: one new stretch a round.
            double stretch = 0;
            for (int last = first; last < n; ++last) {
                stretch = (stretch + seconds[last]) * 100 / (100 - percent[last]);
                best[last + 1] = std::min(best[last + 1], best[first] + stretch + save[last]);
            }
        }
    }
    std::cout << std::fixed << std::setprecision(9) << best[n] << '\n';
}
