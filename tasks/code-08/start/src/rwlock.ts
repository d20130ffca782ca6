export interface ReadGuard {
  release(): void;
}

export interface WriteGuard {
  release(): void;
}

/** Admits any number of readers, or one writer. */
export class RwLock {
  private readers = 0;
  private writing = false;
  private sleepers: (() => void)[] = [];

  async read(): Promise<ReadGuard> {
    while (this.writing) await this.sleep();
    this.readers += 1;
    return {
      release: () => {
        this.readers -= 1;
        this.wake();
      },
    };
  }

  async write(): Promise<WriteGuard> {
    while (this.writing || this.readers > 0) await this.sleep();
    this.writing = true;
    return {
      release: () => {
        this.writing = false;
        this.wake();
      },
    };
  }

  private sleep(): Promise<void> {
    return new Promise((resolve) => this.sleepers.push(resolve));
  }

  private wake(): void {
    for (const resolve of this.sleepers.splice(0)) resolve();
  }
}
