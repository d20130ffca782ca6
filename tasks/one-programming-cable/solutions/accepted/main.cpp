#include <algorithm>
#include <iostream>
#include <queue>
#include <utility>
#include <vector>

int main() {
    int n, m;
    std::cin >> n >> m;
    std::vector<int> board(n), blockers(n);
    std::vector<std::vector<int>> later(n);
    for (int &b : board) std::cin >> b;
    for (int i = 0, u, v; i < m; ++i) {
        std::cin >> u >> v;
        later[u - 1].push_back(v - 1);
        ++blockers[v - 1];
    }

    auto plan = [&](int side) {
        std::vector<int> waiting = blockers, order;
        std::queue<int> ready[2];
        for (int u = 0; u < n; ++u)
            if (waiting[u] == 0) ready[board[u]].push(u);
        int moves = 0;
        while (!ready[0].empty() || !ready[1].empty()) {
            if (ready[side].empty()) {
                side ^= 1;
                if (!order.empty()) ++moves;
            }
            int u = ready[side].front();
            ready[side].pop();
            order.push_back(u);
            for (int v : later[u])
                if (--waiting[v] == 0) ready[board[v]].push(v);
        }
        return std::make_pair(moves, order);
    };

    auto best = std::min(plan(0), plan(1));
    if (static_cast<int>(best.second.size()) < n) {
        std::cout << "-1\n";
        return 0;
    }
    std::cout << best.first << '\n';
    for (int i = 0; i < n; ++i) std::cout << best.second[i] + 1 << (i + 1 < n ? ' ' : '\n');
}
