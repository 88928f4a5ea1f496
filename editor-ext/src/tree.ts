/** A tree view whose rows carry their own children. */

import * as vscode from "vscode";

interface Options {
  id?: string;
  description?: string;
  tooltip?: string;
  icon?: string;
  color?: vscode.ThemeColor;
  command?: [string, ...unknown[]];
  /** Gives the row a button that does this. */
  remove?: () => Promise<unknown>;
  children?: () => Row[] | Promise<Row[]>;
  expanded?: boolean;
}

export class Row extends vscode.TreeItem {
  constructor(
    label: string,
    readonly options: Options,
  ) {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    super(label, options.children ? (options.expanded ? Expanded : Collapsed) : None);
    this.id = options.id;
    this.description = options.description;
    this.tooltip = options.tooltip ?? label;
    this.contextValue = options.remove && "removable";
    if (options.icon) this.iconPath = new vscode.ThemeIcon(options.icon, options.color);
    if (options.command) {
      const [command, ...args] = options.command;
      this.command = { title: "Open", command, arguments: args };
    }
  }
}

export class Tree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly view: vscode.TreeView<Row>;
  private rows: Row[] = [];

  constructor(id: string) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
  }

  show(rows: Row[], message?: string): void {
    this.rows = rows;
    this.view.message = message;
    this.changed.fire();
  }

  fail(message: string): void {
    this.show([], message);
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  getChildren(row?: Row): Row[] | Promise<Row[]> {
    return row ? (row.options.children?.() ?? []) : this.rows;
  }

  dispose(): void {
    this.view.dispose();
  }
}
