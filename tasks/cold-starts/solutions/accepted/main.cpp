#include <algorithm>
#include <iostream>
#include <vector>

int main() {
    int n;
    long long boot, idle;
    std::cin >> n >> boot >> idle;
    std::vector<long long> arrivals(n);
    for (long long &arrival : arrivals) std::cin >> arrival;
    std::sort(arrivals.begin(), arrivals.end());

    long long boots = 0, waited = 0, answered = 0;
    for (long long arrival : arrivals) {
        if (boots == 0 || arrival > answered + idle) {
            ++boots;
            answered = arrival + boot;
        }
        answered = std::max(answered, arrival);
        waited += answered - arrival;
    }
    std::cout << boots << ' ' << waited << '\n';
}
