// Plays the server second by second. Only for tiny times.
#include <iostream>
#include <map>

int main() {
    int unanswered, b, k;
    std::cin >> unanswered >> b >> k;
    std::map<int, int> arriving;
    for (int i = 0, time; i < unanswered && std::cin >> time; ++i) ++arriving[time];

    enum { Asleep, Booting, Awake } state = Asleep;
    long long boots = 0, waited = 0;
    int queued = 0, countdown = 0;
    for (int now = 0; unanswered > 0; ++now) {
        if (arriving.count(now)) queued += arriving[now];
        if (state == Asleep && queued > 0) {
            state = Booting;
            countdown = b;
            ++boots;
        }
        if (state == Booting && countdown == 0) state = Awake;
        if (state == Awake && queued > 0) {
            unanswered -= queued;
            queued = 0;
            countdown = k;
        }
        if (state == Awake && countdown == 0) state = Asleep;
        if (state != Asleep) --countdown;
        waited += queued;
    }
    std::cout << boots << ' ' << waited << '\n';
}
