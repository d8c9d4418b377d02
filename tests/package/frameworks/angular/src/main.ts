import { Component } from '@angular/core';
import { bootstrapApplication } from '@angular/platform-browser';
import * as sanderling from 'sanderling';

declare function probeAndReport(engine: typeof sanderling): Promise<void>;

@Component({ selector: 'app-root', template: '<p>{{ name }}</p>' })
class Root {
  readonly name = sanderling.Tensor.name;

  constructor() {
    void probeAndReport(sanderling);
  }
}

void bootstrapApplication(Root);
